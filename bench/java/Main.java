import java.util.Arrays;
import java.util.Locale;

/** Runs one workload: java Main NAME SIZE. The workloads are defined in ../workloads.md. */
public final class Main {
    public static void main(String[] args) throws InterruptedException {
        if (args.length != 2 || !args[0].matches("trees|gcbench|cache[1-8]?|splay|queue")
                || !args[1].matches("small|standard")) {
            System.err.println("usage: java Main trees|gcbench|cache[THREADS]|splay|queue small|standard");
            System.exit(2);
        }
        run(args[0], true); // warm-up
        long start = System.nanoTime();
        Mutator m = run(args[0], args[1].equals("small"));
        double seconds = (System.nanoTime() - start) / 1e9;
        System.out.printf(Locale.ROOT, "{\"workload\":\"%s\",\"size\":\"%s\",\"checksum\":\"%016x\","
                + "\"seconds\":%.3f,\"max_stall_ms\":%.2f}%n",
                args[0], args[1], m.checksum, seconds, m.maxStall / 1e6);
    }

    static Mutator run(String name, boolean small) throws InterruptedException {
        switch (name) {
            case "trees": return new Trees(small).measure();
            case "gcbench": return new GcBench(small).measure();
            case "splay": return new Splay(small).measure();
            case "queue": return new Queue(small).measure();
            case "cache": return Cache.runShards(small, 1);
            default: return Cache.runShards(small, Integer.parseInt(name.substring(5)));
        }
    }

    static final class Node {
        Node left, right;
        final long value;

        Node(Node left, Node right, long value) {
            this.left = left;
            this.right = right;
            this.value = value;
        }
    }

    /** One thread's PRNG, checksum and stall clock, and the operations all workloads share. */
    abstract static class Mutator {
        static final long GOLDEN = 0x9E3779B97F4A7C15L;

        long p0, p1, p2, p3, p4, p5, p6, p7; // padding: threads must not share a cache line
        long state, checksum = 1, lastTick, maxStall;
        long q0, q1, q2, q3, q4, q5, q6, q7;
        final int stride;

        Mutator(boolean small, long seed) {
            stride = small ? 1 : 64;
            state = seed;
        }

        abstract void run();

        final Mutator measure() {
            lastTick = System.nanoTime();
            run();
            tick();
            return this;
        }

        final void tick() {
            long now = System.nanoTime();
            maxStall = Math.max(maxStall, now - lastTick);
            lastTick = now;
        }

        /** splitmix64. */
        final long next() {
            long z = state += GOLDEN;
            z = (z ^ (z >>> 30)) * 0xBF58476D1CE4E5B9L;
            z = (z ^ (z >>> 27)) * 0x94D049BB133111EBL;
            return z ^ (z >>> 31);
        }

        final int below(int n) {
            return (int) (((next() >>> 32) * n) >>> 32);
        }

        static long mix(long a, long b) {
            return (Long.rotateLeft(a, 27) ^ b) * GOLDEN;
        }

        final void emit(long value) {
            checksum = mix(checksum, value);
        }

        final Node node(Node left, Node right, long value) {
            if ((value & 4095) == 0) tick();
            return new Node(left, right, value);
        }

        final Node bottomUp(int depth, long v) {
            if (depth == 0) return node(null, null, v);
            return node(bottomUp(depth - 1, 2 * v), bottomUp(depth - 1, 2 * v + 1), v);
        }

        final long sum(Node n) {
            if ((n.value & 4095) == 0) tick();
            return n.left == null ? n.value : mix(sum(n.left), sum(n.right)) + n.value;
        }

        static byte[] bytes(int length, long seed) {
            byte[] b = new byte[length];
            Arrays.fill(b, (byte) ((seed >>> 56) | 1));
            for (int i = 0; i < 8; i++) b[i] = (byte) (seed >>> (8 * i));
            return b;
        }

        final long digest(byte[] b) {
            long head = 0, total = 0;
            for (int i = 0; i < 8; i++) head |= (b[i] & 255L) << (8 * i);
            for (int i = b.length - 1; i >= 8; i -= stride) total += b[i] & 255;
            return mix(mix(head, b.length), total);
        }
    }
}
