// SPDX-License-Identifier: GPL-2.0-or-later
// java Mixed: prints a line once it is warm, and runs until there is input.
//
// Truth: compress calls zlib, readZeros calls the kernel, copy calls a stub of the JVM's, and nap
// waits. sort spends its time in short calls, of which many go through interfaces.
import java.io.FileInputStream;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Random;
import java.util.zip.Deflater;

public class Mixed {
    static final byte[] text = new byte[1 << 15], output = new byte[1 << 20];
    static final Random random = new Random(1);

    static void compress() {
        Deflater deflater = new Deflater();
        deflater.setInput(text);
        deflater.finish();
        deflater.deflate(output);
        deflater.end();
    }

    static void readZeros(FileInputStream zeros) throws Exception {
        for (int i = 0; i < 100; i++) zeros.read(output, 0, 8192);
    }

    static void copy() {
        for (int i = 0; i < 200; i++) System.arraycopy(text, i, output, 0, text.length - i);
    }

    static void sort(Comparator<String> order) {
        List<String> words = new ArrayList<>();
        for (int i = 0; i < 1500; i++) words.add(Integer.toHexString(random.nextInt()));
        words.sort(order);
    }

    static void nap() throws InterruptedException {
        Thread.sleep(2);
    }

    public static void main(String[] arguments) throws Exception {
        for (int i = 0; i < text.length; i++) text[i] = (byte) random.nextInt(16);
        FileInputStream zeros = new FileInputStream("/dev/zero");
        for (int round = 0; System.in.available() == 0; round++) {
            if (round == 60) System.out.println("ready");
            compress();
            readZeros(zeros);
            copy();
            sort(Comparator.naturalOrder());
            sort(Comparator.comparing(String::length));
            sort((a, b) -> b.compareToIgnoreCase(a));
            nap();
        }
    }
}
