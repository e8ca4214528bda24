/**
 * The benchmarks' driver. It owns PostgreSQL, gives each system its turn at each
 * {@link io.pgbroker.benchmark.Workload}, and holds the medians against each
 * {@link io.pgbroker.benchmark.Row}'s targets. Not API.
 */
@NullMarked
package io.pgbroker.benchmark;

import org.jspecify.annotations.NullMarked;
