package io.pgbroker.internal.job;

import io.pgbroker.JobStep;

/**
 * What a step is known by within its job.
 *
 * @param occurrence counts the steps of that kind and name, from 1
 */
public record StepKey(JobStep.Kind kind, String name, int occurrence) {
}
