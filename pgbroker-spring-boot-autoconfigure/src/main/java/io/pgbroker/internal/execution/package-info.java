/**
 * Runs claimed jobs on workers, and records their outcomes. Not API.
 */
@NullMarked
package io.pgbroker.internal.execution;

import org.jspecify.annotations.NullMarked;
