// SPDX-License-Identifier: GPL-2.0-or-later
// java shop.Split [ROUNDS=200000]: prints a line once it is warm, and runs until there is input.
//
// Truth: fifty, thirty and twenty do the same work 5, 3 and 2 times over. Each has one chain of
// callers, and the tests find the lines of the calls by the comments on them.
package shop;

public class Split {
    static volatile long sink;

    static long fifty(long state, int rounds) {
        while (rounds-- > 0) state = (state ^ state >>> 7) * 0x9e3779b97f4a7c15L; // in fifty
        return state;
    }

    static long thirty(long state, int rounds) {
        while (rounds-- > 0) state = (state ^ state >>> 7) * 0x9e3779b97f4a7c15L; // in thirty
        return state;
    }

    static long twenty(long state, int rounds) {
        while (rounds-- > 0) state = (state ^ state >>> 7) * 0x9e3779b97f4a7c15L; // in twenty
        return state;
    }

    static class Kasse {
        static long zähle(long state, int rounds) {
            return fifty(state, 5 * rounds); // zähle calls fifty
        }
    }

    static long outer(long state, int rounds) {
        state = Kasse.zähle(state, rounds); // outer calls zähle
        // A gap of more than seven lines has another form in the table of lines.
        //
        //
        //
        //
        //
        //
        //
        return thirty(state, 3 * rounds); // outer calls thirty
    }

    static void round(int rounds) {
        long state = outer(sink | 1, rounds); // round calls outer
        sink = twenty(state, 2 * rounds); // round calls twenty
    }

    public static void main(String[] arguments) throws Exception {
        int rounds = arguments.length > 0 ? Integer.parseInt(arguments[0]) : 200000;
        for (int i = 0; i < 30000; i++) round(3);
        System.out.println("ready");
        while (System.in.available() == 0) {
            for (int i = 0; i < 20; i++) round(rounds + i * 997); // main calls round
        }
    }
}
