import java.util.Arrays;

/** Counts the words of documents, each in a hash table that grows, is kept a while and is dropped. */
final class Words extends Main.Mutator {
    static final int TABLES_KEPT = 8, FIRST_BUCKETS = 16;

    static final class Entry {
        Entry next;
        byte[] word;
        int hash, count;
    }

    final int documents, doublings;

    Words(boolean small) {
        super(small, 7);
        documents = small ? 24 : 40;
        doublings = small ? 6 : 11;
    }

    @Override
    void run() {
        Entry[][] kept = new Entry[TABLES_KEPT][];
        for (int i = 0; i < documents + TABLES_KEPT; i++) {
            int slot = i % TABLES_KEPT;
            if (kept[slot] != null) report(kept[slot]);
            kept[slot] = null;
            if (i >= documents) continue;
            int least = 512 << below(doublings);
            kept[slot] = countWords(least + below(least));
        }
    }

    static byte[] spell(long rank) {
        long letters = mix(mix(rank, 1), rank);
        byte[] word = new byte[5 + (int) (letters >>> 60)];
        for (int i = 0; i < word.length; i++) word[i] = (byte) ('a' + (letters >>> 3 * i & 15));
        return word;
    }

    static int bucketOf(Entry[] buckets, int hash) {
        return (hash ^ hash >>> 16) & (buckets.length - 1);
    }

    static Entry find(Entry[] buckets, byte[] word, int hash) {
        for (Entry e = buckets[bucketOf(buckets, hash)]; e != null; e = e.next)
            if (e.hash == hash && Arrays.equals(e.word, word)) return e;
        return null;
    }

    static void addToBucket(Entry[] buckets, Entry e) {
        int bucket = bucketOf(buckets, e.hash);
        e.next = buckets[bucket];
        buckets[bucket] = e;
    }

    Entry[] doubled(Entry[] old) {
        Entry[] larger = new Entry[2 * old.length];
        for (int i = 0; i < old.length; i++) {
            if (i % 1024 == 0) tick();
            for (Entry e = old[i], rest; e != null; e = rest) {
                rest = e.next;
                addToBucket(larger, e);
            }
        }
        return larger;
    }

    Entry[] countWords(int length) {
        Entry[] buckets = new Entry[FIRST_BUCKETS];
        for (int i = 0, distinct = 0; i < length; i++) {
            if (i % 256 == 0) tick();
            byte[] word = spell(below(1 + below(2 * length))); // low ranks are common
            int hash = hashText(word);
            Entry e = find(buckets, word, hash);
            if (e != null) {
                e.count++;
                continue;
            }
            e = new Entry();
            e.hash = hash;
            e.count = 1;
            e.word = word;
            addToBucket(buckets, e);
            if (++distinct > buckets.length / 4 * 3) buckets = doubled(buckets);
        }
        return buckets;
    }

    void report(Entry[] buckets) {
        for (int i = 0; i < buckets.length; i++) {
            if (i % 1024 == 0) tick();
            for (Entry e = buckets[i]; e != null; e = e.next)
                emit(mix(Integer.toUnsignedLong(hashText(e.word)), e.count));
        }
    }
}
