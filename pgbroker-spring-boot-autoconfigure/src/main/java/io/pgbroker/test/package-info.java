/**
 * The test kit, which is API: start at {@link io.pgbroker.test.AutoConfigureTestJobs}.
 */
@NullMarked
package io.pgbroker.test;

import org.jspecify.annotations.NullMarked;
