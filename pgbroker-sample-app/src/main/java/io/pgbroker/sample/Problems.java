package io.pgbroker.sample;

import java.util.List;

import io.pgbroker.sample.ShopController.NewOrder;

import org.springframework.http.HttpStatus;
import org.springframework.http.ProblemDetail;
import org.springframework.http.converter.HttpMessageNotReadableException;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.RestControllerAdvice;

/**
 * Tells an HTTP client why its order was refused. It comes before Spring Boot's advice,
 * which answers every other error.
 */
@RestControllerAdvice
@org.springframework.core.annotation.Order(-1)
class Problems {

	@ExceptionHandler(HttpMessageNotReadableException.class)
	ProblemDetail badOrder() {
		return ProblemDetail.forStatusAndDetail(HttpStatus.BAD_REQUEST,
				"An order is a JSON object with a 'product' out of %s and a whole 'quantity' from 1 to %d"
					.formatted(List.of(Product.values()), NewOrder.MAX_QUANTITY));
	}

	@ExceptionHandler
	ProblemDetail outOfStock(OutOfStockException ex) {
		ProblemDetail problem = ProblemDetail.forStatusAndDetail(HttpStatus.CONFLICT, ex.getMessage());
		problem.setProperty("rolledBack", ex.getReceipt());
		return problem;
	}

}
