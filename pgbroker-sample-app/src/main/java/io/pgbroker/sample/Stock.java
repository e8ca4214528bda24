package io.pgbroker.sample;

import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.stereotype.Repository;

@Repository
class Stock {

	private final JdbcClient jdbc;

	Stock(JdbcClient jdbc) {
		this.jdbc = jdbc;
	}

	void putBack(Product product, int quantity) {
		this.jdbc.sql("update shop.stock set units = units + ? where product = ?")
			.params(quantity, product.name())
			.update();
	}

	boolean take(Product product, int quantity) {
		return this.jdbc
			.sql("update shop.stock set units = units - :quantity where product = :product and units >= :quantity")
			.param("product", product.name())
			.param("quantity", quantity)
			.update() == 1;
	}

}
