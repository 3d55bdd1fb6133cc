/** A compiler. Each phase builds a large list or forest from the one before, which then dies whole. */
final class Phases extends Main.Mutator {
    /** An operator has no name, and its two operands follow it. */
    static final class Token {
        Token next;
        byte[] name;
        long value;
    }

    static final class Syntax {
        Syntax left, right;
        byte[] name;
        long value;
    }

    static final class Instruction {
        Instruction next, left, right;
        long value;
    }

    final int units, leastFunctions;
    Token tokens, cursor;
    Syntax[] parsed;
    Main.Node[] lowered;
    Instruction code, last;

    Phases(boolean small) {
        super(small, 6);
        units = small ? 8 : 20;
        leastFunctions = small ? 80 : 2_000;
    }

    @Override
    void run() {
        byte[][] objects = new byte[units][];
        for (int i = 0; i < units; i++) objects[i] = compile(leastFunctions + below(3 * leastFunctions));
        for (byte[] object : objects) emit(digest(object));
    }

    byte[] compile(int functions) {
        for (int i = 0; i < functions; i++) {
            if (i % 16 == 0) tick();
            scan(1 + below(200));
        }

        parsed = new Syntax[functions];
        cursor = tokens;
        for (int i = 0; i < functions; i++) {
            if (i % 16 == 0) tick();
            parsed[i] = parse();
        }
        tokens = null;

        lowered = new Main.Node[functions];
        for (int i = 0; i < functions; i++) lowered[i] = lower(parsed[i]);
        parsed = null;

        int length = 0;
        for (int i = 0; i < functions; i++) {
            if (i % 16 == 0) tick();
            length += generate(lowered[i]);
        }
        lowered = null;

        byte[] object = assemble(length);
        code = last = null;
        return object;
    }

    void scan(int names) {
        Token t = new Token();
        t.value = next();
        if (cursor != null) cursor.next = t;
        else tokens = t;
        cursor = t;
        if (names == 1) {
            t.name = bytes(8 + (int) (t.value & 15), t.value);
            return;
        }
        int onLeft = 1 + (int) (((t.value >>> 32) * (names - 1)) >>> 32);
        scan(onLeft);
        scan(names - onLeft);
    }

    Syntax parse() {
        Syntax tree = new Syntax();
        Token t = cursor;
        cursor = t.next;
        tree.value = t.value;
        if (t.name != null) {
            tree.name = t.name;
        } else {
            tree.left = parse();
            tree.right = parse();
        }
        return tree;
    }

    Main.Node lower(Syntax tree) {
        if (tree.name != null) return node(null, null, digest(tree.name));
        Main.Node left = lower(tree.left), right = lower(tree.right);
        if (left.left == null && right.left == null && (tree.value & 3) == 0)
            return node(null, null, mix(left.value, right.value));
        return node(left, right, tree.value);
    }

    int generate(Main.Node tree) {
        Instruction left = null, right = null;
        int count = 1;
        if (tree.left != null) {
            count += generate(tree.left);
            left = last;
            count += generate(tree.right);
            right = last;
        }
        Instruction i = new Instruction();
        i.value = tree.value;
        i.left = left;
        i.right = right;
        if (last != null) last.next = i;
        else code = i;
        last = i;
        return count;
    }

    byte[] assemble(int length) {
        byte[] object = new byte[length];
        int at = 0;
        for (Instruction i = code; i != null; i = i.next) {
            if ((i.value & 4095) == 0) tick();
            if (i.left != null) i.value += mix(i.left.value, i.right.value);
            emit(i.value);
            object[at++] = (byte) (i.value >>> 56);
        }
        return object;
    }
}
