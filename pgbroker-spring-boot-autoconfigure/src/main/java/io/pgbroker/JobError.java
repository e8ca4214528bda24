package io.pgbroker;

import java.time.Instant;

/**
 * Why one attempt failed.
 *
 * @param attempt the attempt's number, from 1
 * @param at when the failure was recorded
 * @param type the exception's class name, or {@code NodeLost} if the node died
 * @param message its message, cut to 1,000 characters
 * @param stackTrace its stack trace with its causes, cut to 8,000 characters
 */
public record JobError(int attempt, Instant at, String type, String message, String stackTrace) {
}
