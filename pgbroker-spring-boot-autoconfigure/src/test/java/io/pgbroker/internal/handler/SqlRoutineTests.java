package io.pgbroker.internal.handler;

import java.util.Map;

import io.pgbroker.JobRequest;
import io.pgbroker.JobState;
import io.pgbroker.fixture.TestCluster;
import io.pgbroker.fixture.TestNode;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

class SqlRoutineTests {

	@RegisterExtension
	final TestCluster cluster = new TestCluster();

	@BeforeEach
	void createRoutines() {
		this.cluster.database().jdbc().execute("""
				CREATE SCHEMA "Shop";
				CREATE FUNCTION note(payload jsonb) RETURNS void LANGUAGE sql
				    AS $$ INSERT INTO effect VALUES (0, current_setting('app.tenant') || (payload ->> 'text')) $$;
				CREATE PROCEDURE "Shop".note(payload json) LANGUAGE sql AS $$ SELECT note(payload::jsonb) $$;
				CREATE SEQUENCE tries;
				CREATE FUNCTION flaky(payload text) RETURNS void LANGUAGE plpgsql AS $$
				BEGIN
				    INSERT INTO effect VALUES (0, payload);
				    IF nextval('tries') = 1 THEN RAISE 'Out of paper'; END IF;
				END $$""");
	}

	@ParameterizedTest
	@ValueSource(strings = { "note", " Public.NOTE", "\"Shop\".note" })
	void routineGetsThePayloadAsDataAndCommitsWithTheJob(String name) {
		this.cluster.database().keepCompletions();
		TestNode node = this.cluster.worker("pgbroker.handlers.[order.Note].routine=" + name);
		node.awaitState(
				node.enqueue(JobRequest.of("order.Note", Map.of("text", "'); DROP TABLE effect; --")).tenant("a")),
				JobState.SUCCEEDED);
		assertThat(this.cluster.database()
			.count("effect e, completion c WHERE e.xmin = c.xmin AND note = ?", "a'); DROP TABLE effect; --")).isOne();
	}

	@Test
	void errorRollsBackIsRecordedAndRetried() {
		TestNode node = this.cluster.worker("pgbroker.handlers.print.routine=flaky",
				"pgbroker.handlers.print.backoff=10ms");
		assertThat(node.awaitState(node.enqueue("print"), JobState.SUCCEEDED).errors()).singleElement()
			.satisfies((error) -> assertThat(error.message()).contains("Out of paper"));
		assertThat(this.cluster.database().count("effect")).isOne();
	}

	@ParameterizedTest
	@CsvSource({ "print, missing, 0 functions or procedures", "print, note(1); --, is not a name",
			"plain, note, Keep one handler" })
	void routineThatCannotBeTheHandlerIsRefusedAtStartUp(String type, String name, String reason) {
		assertThatThrownBy(() -> this.cluster.worker("pgbroker.handlers." + type + ".routine=" + name))
			.hasMessageContaining(reason);
	}

}
