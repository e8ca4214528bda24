/**
 * Schedules: when they fire, and turning each firing into a job. Not API.
 */
@NullMarked
package io.pgbroker.internal.cron;

import org.jspecify.annotations.NullMarked;
