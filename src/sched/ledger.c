#include "sched/ledger.h"

#include <string.h>

void tn_ledger_clear(struct tn_ledger *ledger, unsigned workers) {
    ledger->parallel_ns = ledger->entry_count = 0;
    memset(ledger->busy_ns, 0, workers * sizeof *ledger->busy_ns);
}

void tn_ledger_add(struct tn_ledger *ledger, const char *name, uint64_t ns, bool is_parallel) {
    if (is_parallel) ledger->parallel_ns += ns;
    unsigned index = 0;
    while (index < ledger->entry_count && ledger->entries[index].name != name) index++;
    if (index == TN_LEDGER_ENTRIES) return;
    struct tn_ledger_entry *entry = &ledger->entries[index];
    if (index == ledger->entry_count) {
        *entry = (struct tn_ledger_entry){.name = name};
        ledger->entry_count++;
    }
    *(is_parallel ? &entry->parallel_ns : &entry->serial_ns) += ns;
}
