/* What startup.c is measured against. */
int main(void) { return 0; }
