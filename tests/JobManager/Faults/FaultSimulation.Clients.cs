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
        Post(new DatasetUploaded(dataset, [.. parts]));
        return new Table(PlanBuilder.From(dataset), [.. partitions.SelectMany(rows => rows)], true, true);
    }

    private void Submit(Table dataset, StageRole end)
    {
        var client = new Client(_clients.Count + 1, new RandomJob(Random, end, dataset, (SpeculationPolicy)Random.Next(3), _gathers), end);
        _clients.Add(client.Number, client);
        After(
            0,
            () =>
            {
                Post(new JobSubmitted(client.Number, $"j{client.Number}", client.Job.Plan));
                Post(new ResultRequested(client.Number, 0));
                if (dataset is not null)
                {
                    Post(new DatasetReleased(dataset.Input.Producers[0].Dataset.Value));
                }
            }
        );
        if (Happens(3))
        {
            client.IsAborted = true;
            After(10 * Random.NextDouble(), () => Tell(new JobAborted(client.Number)));
        }
    }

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
            client.Partition = 0;
            Post(new ResultRequested(client.Number, result.Index + 1));
        }
        else if (Find(location.Worker).Read(location.Output) is { } output)
        {
            client.Rows.AddRange(output[client.Partition++]);
            After(0.2 * Random.NextDouble(), () => Read(client, result));
        }
        else
        {
            Post(new OutputLost(location, "Injected loss."));
            Post(new ResultRequested(client.Number, result.Index, IsUntouched: client.Partition == 0));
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
                client.Commits == 0 || end.Error?.Message.Contains("interrupted") == true,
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
            Assert.True(client.Role != StageRole.Commit || (client.Commits == 1 && (client.Cleanups > 0 || end.Status.Warnings.Count > 0)));
        }
    }

    private bool IsJustified(Client client, string message) =>
        message switch
        {
            _ when message.Contains("Injected failure") => client.Failures
                >= (client.Role == StageRole.Commit ? 1 : client.Job.Plan.Settings.MaxAttempts)
                || Losses > 0,
            _ when message.Contains("interrupted") => Losses + client.Failures > 0,
            _ when message.Contains("workers were lost") => Losses >= 3,
            _ when message.Contains("again and again") => Losses >= 2,
            _ when message.Contains("already delivered") => Losses > 0 && !client.Job.Answer.IsStable,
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

        public int Commits { get; set; }

        public int Cleanups { get; set; }

        public int Failures { get; set; }

        public bool IsAborted { get; set; }
    }
}
