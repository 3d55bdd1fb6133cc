import java.util.concurrent.Semaphore;

/** A ring of threads that hand batches of messages on. One instance is one thread. */
final class Relay extends Main.Mutator {
    static final int THREADS = 8, BATCH = 128, WINDOW = 16, MAILBOX_SLOTS = 2 * THREADS * WINDOW;

    static final class Message {
        final Main.Node fields;
        final byte[] body;

        Message(Main.Node fields, byte[] body) {
            this.fields = fields;
            this.body = body;
        }
    }

    final int batches, places;
    final Message[][] mailbox = new Message[MAILBOX_SLOTS][];
    final Semaphore delivered = new Semaphore(0);
    Relay receiver;

    Relay(boolean small, int shard) {
        super(small, 200 + shard);
        batches = small ? 48 : 8_000;
        places = small ? 256 : 32_768;
    }

    static Relay[] ring(boolean small) {
        Relay[] ring = new Relay[THREADS];
        for (int t = 0; t < THREADS; t++) ring[t] = new Relay(small, t);
        for (int t = 0; t < THREADS; t++) ring[t].receiver = ring[(t + 1) % THREADS];
        return ring;
    }

    @Override
    void run() {
        Message[] kept = new Message[places];
        for (int step = 0; step < batches + WINDOW; step++) {
            tick();
            if (step < batches) sendBatch(step);
            if (step >= WINDOW) readBatch(receiveBatch(step - WINDOW), kept);
        }
        for (int place = 0; place < places; place++) {
            if (place % 64 == 0) tick();
            if (kept[place] != null) read(kept[place]);
        }
    }

    void sendBatch(int number) {
        Message[] batch = new Message[BATCH];
        for (int i = 0; i < BATCH; i++) batch[i] = new Message(bottomUp(1, next()), bytes(32 + below(256), next()));
        receiver.mailbox[number % MAILBOX_SLOTS] = batch;
        receiver.delivered.release();
    }

    Message[] receiveBatch(int number) {
        if (!delivered.tryAcquire()) {
            tick();
            delivered.acquireUninterruptibly();
            lastTick = System.nanoTime(); // waiting for mail is no stall
        }
        Message[] batch = mailbox[number % MAILBOX_SLOTS];
        mailbox[number % MAILBOX_SLOTS] = null;
        return batch;
    }

    void readBatch(Message[] batch, Message[] kept) {
        for (Message message : batch) {
            read(message);
            int place = below(8 * places);
            if (place < places) kept[place] = message;
        }
    }

    void read(Message message) {
        emit(mix(sum(message.fields), digest(message.body)));
    }
}
