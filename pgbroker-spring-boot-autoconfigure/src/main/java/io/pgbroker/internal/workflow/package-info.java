/**
 * Groups, and releasing the jobs that wait for others. Not API.
 */
@NullMarked
package io.pgbroker.internal.workflow;

import org.jspecify.annotations.NullMarked;
