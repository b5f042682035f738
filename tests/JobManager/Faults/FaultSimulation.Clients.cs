using DryadNet.Jobs;

namespace DryadNet.Scheduling.Tests;

// The virtual clients, which submit jobs and judge what comes back.
internal sealed partial class FaultSimulation
{
    private static void Check(Client client)
    {
        Table answer = client.Job.Answer;
        Assert.Equal(answer.Rows.OrderBy(row => answer.IsOrdered ? 0 : row), client.Rows.OrderBy(row => answer.IsOrdered ? 0 : row));
    }

    private Table Upload()
    {
        long[][] partitions = RandomJob.Partitions(Random);
        var parts = new List<DatasetPart>();
        foreach (long[][] part in partitions.Chunk(3))
        {
            var id = new OutputId(0, ++_uploads);
            FaultyWorker[] holders = [.. _workers.OrderBy(_ => Random.Next()).Take(2)];
            Array.ForEach(holders, holder => holder.Outputs.Add(id, part));
            parts.Add(new DatasetPart(id, [.. holders.Select(holder => holder.Info.Id)], SizesOf(part, 1000)));
        }

        var dataset = DatasetId.New();
        _owned.Add(dataset);
        Post(new DatasetUploaded(dataset, [.. parts]));
        return new Table(PlanBuilder.From(dataset), [.. partitions.SelectMany(rows => rows)], true, true);
    }

    private void Submit(Table dataset, StageRole end)
    {
        var job = new RandomJob(
            Random,
            end,
            dataset,
            (SpeculationPolicy)Random.Next(3),
            _gathers,
            _options.IsJournaled && Random.Next(2) == 0
        );
        var client = new Client(_clients.Count + 1, job, end);
        _clients.Add(client.Number, client);
        _owned.UnionWith(job.Dataset is { } target ? [target] : []);
        OnceHeadIsUp(() =>
        {
            var submission = new JobSubmitted(client.Number, $"j{client.Number}", job.Plan);
            _journal.Open(submission);
            _journal.Sync(_journal.Writes);
            Post(submission);
            AskAgain(client);
            if (dataset?.Input.Producers[0].Dataset is { } read)
            {
                _owned.Remove(read);
                Post(new DatasetReleased(read));
            }
        });
        if (Happens(3))
        {
            client.IsAborted = true;
            After(10 * Random.NextDouble(), () => Tell(new JobAborted(client.Number)));
        }
    }

    private void AskAgain(Client client) => Post(new ResultRequested(client.Number, client.Piece, IsUntouched: client.Partition == 0));

    /// <summary>Reads a piece one partition at a time, and after a loss goes on where it stopped.</summary>
    private void Read(Client client, DeliverResult result)
    {
        OutputLocation location = result.Piece.Location;
        if (client.End is not null)
        {
            return;
        }

        if (client.Partition == result.Piece.PartitionCount)
        {
            (client.Piece, client.Partition) = (result.Index + 1, 0);
            Post(new ResultRequested(client.Number, client.Piece));
        }
        else if (Find(location.Worker).Read(location.Output) is { } output)
        {
            client.Rows.AddRange(output[client.Partition++]);
            AfterUnlessKilled(0.2 * Random.NextDouble(), () => Read(client, result));
        }
        else
        {
            Post(new OutputLost(location, "Injected loss."));
            AskAgain(client);
        }
    }

    /// <summary>A job whose journal was not dropped before a restart ends once more.</summary>
    private void OnEnded(Client client, JobEnd end)
    {
        Assert.NotEqual(Life, client.EndedInLife);
        client.EndedInLife = Life;
        AfterUnlessKilled(_options.IsJournaled ? 1 : 0, () => _journal.Drop(client.Number));
        if (client.End is null)
        {
            client.End = end;
            Finish(client);
            return;
        }

        Assert.Equal((client.End.Status.State, client.End.Error?.Message), (end.Status.State, end.Error?.Message));
        if (client.Job.Dataset is { } dataset && !_owned.Contains(dataset))
        {
            AfterUnlessKilled(0, () => Post(new DatasetReleased(dataset)));
        }
    }

    private void Finish(Client client)
    {
        JobEnd end = client.End;
        if (end.Status.State != JobState.Succeeded)
        {
            Assert.True(
                end.Error is null ? client.IsAborted : IsJustified(client, end.Error.Message),
                $"Ended without good reason: {end.Error?.Message}"
            );
            Assert.True(
                !client.HasCommitted
                    || (
                        end.Error?.Outputs is [{ State: CommitState.Unknown }]
                        && (client.Job.RepeatsCommit || end.Error.Message.Contains("interrupted"))
                    ),
                "A job committed, and does not say that it may have."
            );
        }
        else if (client.Role == StageRole.Materialize)
        {
            Assert.Equal(client.Job.Answer.Rows.Length, end.Dataset.Sum(size => size.Rows));
            Submit(client.Job.Answer with { Input = PlanBuilder.From(client.Job.Dataset.Value), IsStable = true }, StageRole.Result);
        }
        else
        {
            Check(client);
            Assert.True(client.Role != StageRole.Commit || (client.HasCommitted && (client.Cleanups > 0 || end.Status.Warnings.Count > 0)));
        }
    }

    private bool IsJustified(Client client, string message) =>
        message switch
        {
            _ when message.Contains("Injected failure") => client.Failures
                >= (client.Role == StageRole.Commit ? 1 : client.Job.Plan.Settings.MaxAttempts)
                || Losses > 0,
            _ when message.Contains("interrupted") => Losses + client.Failures > 0 || client.IsAborted,
            _ when message.Contains("workers were lost") => Losses >= 3,
            _ when message.Contains("again and again") => Losses >= 2,
            _ when message.Contains("already delivered") => Losses > 0 && !client.Job.Answer.IsStable,
            _ when message.Contains("already committed") => client.Job.RepeatsCommit && client.HasChangedRows,
            _ when message.Contains("every worker that held") || message.Contains("Injected loss") => Losses > 0
                && client.Job.Plan.Stages.Any(ReadsDataset),
            _ => false,
        };

    private static bool ReadsDataset(StagePlan stage) =>
        stage.Inputs.Any(input => input.Producers.Any(producer => producer.Dataset is not null));

    private sealed record Client(int Number, RandomJob Job, StageRole Role)
    {
        public List<long> Rows { get; } = [];

        public JobEnd End { get; set; }

        public int Partition { get; set; }

        public int Piece { get; set; }

        public int? EndedInLife { get; set; }

        public bool HasCommitted { get; set; }

        /// <summary>Whether one of its vertices has given two different outputs.</summary>
        public bool HasChangedRows { get; set; }

        public int Cleanups { get; set; }

        public int Failures { get; set; }

        public bool IsAborted { get; set; }
    }
}
