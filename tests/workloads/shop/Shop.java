// SPDX-License-Identifier: GPL-2.0-or-later
// Shop SECONDS: keep Shop.Cart.total busy for that long.
public class Shop {
	static class Cart {
		long sum = 1;

		void total() {
			for (int price = 0; price < 2000000; price++)
				sum = sum * 31 + price % 7;
		}
	}

	public static void main(String[] arguments) {
		long until = System.nanoTime() + (long)(Double.parseDouble(arguments[0]) * 1e9);
		Cart cart = new Cart();

		System.out.println("ready");
		while (System.nanoTime() < until)
			cart.total();
	}
}
