package io.pgbroker;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

import org.springframework.aot.hint.annotation.RegisterReflectionForBinding;

/**
 * Gives a payload class the name under which its jobs are stored. The class name is never
 * stored, so the class can be renamed and moved freely.
 */
@Target(ElementType.TYPE)
@Retention(RetentionPolicy.RUNTIME)
@Documented
@RegisterReflectionForBinding
public @interface JobType {

	/**
	 * The type's name, such as {@code "order.confirm"}: up to 128 characters,
	 * case-sensitive.
	 * @return the name
	 */
	String value();

	/**
	 * Former names. The handler also runs jobs that are stored under these, in one order
	 * and under one set of limits. While it runs, idempotency keys count across the
	 * names.
	 * @return the former names
	 */
	String[] aliases() default {};

}
