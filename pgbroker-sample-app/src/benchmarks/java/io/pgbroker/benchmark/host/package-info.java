/**
 * What runs inside the process of a Java system under test: the
 * {@link io.pgbroker.benchmark.host.Host} that takes the driver's commands, and one
 * adapter for each system. Not API.
 */
@NullMarked
package io.pgbroker.benchmark.host;

import org.jspecify.annotations.NullMarked;
