/**
 * The Kafka outbox, and the only user of Kafka. Not API.
 */
@NullMarked
package io.pgbroker.internal.outbox;

import org.jspecify.annotations.NullMarked;
