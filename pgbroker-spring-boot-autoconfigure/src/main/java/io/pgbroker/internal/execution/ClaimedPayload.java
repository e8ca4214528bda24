package io.pgbroker.internal.execution;

import org.jspecify.annotations.Nullable;

/**
 * What a claim brought of a job's payload: its size, and its bytes if there was room.
 */
public final class ClaimedPayload {

	private final int size;

	private byte @Nullable [] bytes;

	private @Nullable PayloadBudget budget;

	public ClaimedPayload(int size, byte @Nullable [] bytes) {
		this.size = size;
		this.bytes = bytes;
	}

	public int size() {
		return this.size;
	}

	/**
	 * Count the bytes against a budget, until they are taken.
	 */
	public synchronized void countAgainst(PayloadBudget budget) {
		if (this.bytes != null) {
			this.budget = budget;
			budget.addPrefetched(this.size);
		}
	}

	/**
	 * Let go of the bytes.
	 * @return {@code null} if they did not come with the claim, or were taken before
	 */
	synchronized byte @Nullable [] take() {
		byte[] taken = this.bytes;
		this.bytes = null;
		if (taken != null && this.budget != null) {
			this.budget.addPrefetched(-this.size);
		}
		return taken;
	}

}
