/**
 * A small shop that shows pgbroker at work. Start reading at
 * {@link io.pgbroker.sample.Checkout}. Not API.
 */
@NullMarked
package io.pgbroker.sample;

import org.jspecify.annotations.NullMarked;
