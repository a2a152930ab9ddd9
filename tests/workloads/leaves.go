// SPDX-License-Identifier: GPL-2.0-or-later
// leaves
//
// Truth: the time is in main.main > main.middle > main.leaf. Go gives leaf() no frame, so frame
// pointers alone hide middle().
package main

var sink int

//go:noinline
func leaf() {
	for i := 0; i < 200000; i++ {
		sink += i
	}
}

//go:noinline
func middle() {
	leaf()
}

func main() {
	for i := 0; i < 2000; i++ {
		middle()
	}
}
