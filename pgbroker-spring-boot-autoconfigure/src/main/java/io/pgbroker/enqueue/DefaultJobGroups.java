package io.pgbroker.enqueue;

import java.util.Optional;

import org.jspecify.annotations.Nullable;

import io.pgbroker.JobGroup;
import io.pgbroker.JobGroups;
import io.pgbroker.store.GroupStore;
import io.pgbroker.store.NewJob;

/**
 * Encodes the callbacks first, and only then touches the caller's transaction.
 */
public final class DefaultJobGroups implements JobGroups {

	private final JobEncoder encoder;

	private final CallerTransactions transactions;

	public DefaultJobGroups(JobEncoder encoder, CallerTransactions transactions) {
		this.encoder = encoder;
		this.transactions = transactions;
	}

	@Override
	public long open(String name, @Nullable Object onSuccess, @Nullable Object onCompletion) {
		String checked = Names.check("A group's name", name);
		NewJob success = (onSuccess != null) ? this.encoder.encodeForLater(onSuccess) : null;
		NewJob completion = (onCompletion != null) ? this.encoder.encodeForLater(onCompletion) : null;
		return this.transactions.write((sql, hints) -> new GroupStore(sql).open(checked, success, completion));
	}

	@Override
	public boolean seal(long id) {
		return this.transactions.write((sql, hints) -> new GroupStore(sql).seal(id, false, hints));
	}

	@Override
	public boolean cancel(long id) {
		return this.transactions.write((sql, hints) -> new GroupStore(sql).seal(id, true, hints));
	}

	@Override
	public long retryFailed(long id) {
		return this.transactions.write((sql, hints) -> new GroupStore(sql).retryFailed(id, hints));
	}

	@Override
	public Optional<JobGroup> find(long id) {
		return this.transactions.read((sql) -> new GroupStore(sql).find(id));
	}

}
