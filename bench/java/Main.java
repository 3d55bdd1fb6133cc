import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.Arrays;
import java.util.Locale;

/** Runs one workload: java Main NAME SIZE. The workloads are defined in ../workloads.md. */
public final class Main {
    static final String NAMES = "trees|gcbench|cache|cache2|splay|queue|phases|words|relay|graph|server";

    static long start, cpuStart;

    public static void main(String[] args) throws InterruptedException {
        if (args.length != 2 || !args[0].matches(NAMES) || !args[1].matches("small|standard")) {
            System.err.println("usage: java Main " + NAMES + " small|standard");
            System.exit(2);
        }
        Thread.setDefaultUncaughtExceptionHandler((thread, error) -> {
            try {
                System.err.println(error);
            } finally {
                Runtime.getRuntime().halt(1); // other threads may be waiting for this one
            }
        });
        cpuNs(); // loads its classes now, so that no compiled code is discarded later
        if (!args[0].matches("graph|server")) run(args[0], true); // those two warm themselves up
        startClocks();
        Mutator m = run(args[0], args[1].equals("small"));
        double seconds = (System.nanoTime() - start) / 1e9, cpuSeconds = (cpuNs() - cpuStart) / 1e9;
        String more = m.moreFigures();
        System.out.printf(Locale.ROOT, "{\"workload\":\"%s\",\"size\":\"%s\",\"checksum\":\"%016x\","
                + "\"seconds\":%.3f,\"max_stall_ms\":%.2f,\"cpu_seconds\":%.2f%s}%n",
                args[0], args[1], m.checksum, seconds, m.maxStall / 1e6, cpuSeconds, more);
    }

    static void startClocks() {
        cpuStart = cpuNs();
        start = System.nanoTime();
    }

    /** The process's user and system time. JDK 8 has no call for it short of loading JMX. */
    static long cpuNs() {
        try (InputStream in = new FileInputStream("/proc/self/stat")) {
            byte[] buffer = new byte[1024];
            String text = new String(buffer, 0, in.read(buffer));
            String[] fields = text.substring(text.lastIndexOf(')') + 2).split(" ");
            return (Long.parseLong(fields[11]) + Long.parseLong(fields[12])) * 10_000_000;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    static Mutator run(String name, boolean small) throws InterruptedException {
        switch (name) {
            case "trees": return new Trees(small).measure();
            case "gcbench": return new GcBench(small).measure();
            case "cache": return runTogether(Cache.shards(small, 1));
            case "cache2": return runTogether(Cache.shards(small, 2));
            case "splay": return new Splay(small).measure();
            case "queue": return new Queue(small).measure();
            case "phases": return new Phases(small).measure();
            case "words": return new Words(small).measure();
            case "relay": return runTogether(Relay.ring(small));
            case "graph": return new Graph(small).measure();
            default: return new Server(small).measure();
        }
    }

    /** Runs each on a thread, the first on this one, and returns the first with the results of all. */
    static Mutator runTogether(Mutator[] shards) throws InterruptedException {
        Thread[] workers = new Thread[shards.length];
        for (int t = 1; t < shards.length; t++) {
            workers[t] = new Thread(shards[t]::measure);
            workers[t].start();
        }
        Mutator first = shards[0].measure();
        for (int t = 1; t < shards.length; t++) {
            workers[t].join();
            first.emit(shards[t].checksum);
            first.maxStall = Math.max(first.maxStall, shards[t].maxStall);
        }
        return first;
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

        /** More members of the result's JSON, each after a comma. */
        String moreFigures() {
            return "";
        }

        /** What came before is left out of the figures. */
        final void endWarmUp() {
            startClocks();
            lastTick = System.nanoTime();
            maxStall = 0;
        }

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

        /** The linear congruential generator that server and graph are defined with. */
        final int draw(int bound) {
            state = state * 6364136223846793005L + 1442695040888963407L;
            return (int) ((state >>> 33) * bound >>> 31);
        }

        static int hashText(byte[] text) {
            int hash = 0;
            for (byte b : text) hash = (hash ^ b) * 16777619;
            return hash;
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
