using System.Diagnostics.CodeAnalysis;
using DryadNet.Jobs;
using DryadNet.Protocol;

namespace DryadNet.Cluster;

/// <summary>
/// Decides how an attempt gets its inputs. Local outputs are read in place, and pipes and large shuffles are streamed while it runs.
/// The rest is spooled first: one stream for each worker, a few at once, into one file.
/// </summary>
[SuppressMessage("Design", "CA1001", Justification = "Its semaphore never makes a wait handle.")]
internal sealed class InputFetcher(WorkerId self, OutputFiles outputs, Peers peers, InputRelay relay, string folder)
{
    private const int StreamsAtOnce = 4;

    /// <summary>A smaller input arrives in about the time that it takes to set up its streams.</summary>
    private const long LeastBytesToStream = 1 << 20;

    /// <summary>An attempt reads across its producers, so all its streams are open at once, with 3 MB in each.</summary>
    private const int MostWorkersToStream = 32;

    private readonly SemaphoreSlim _copies = new(StreamsAtOnce);
    private int _lastSpool;

    public Spool NewSpool() => new(Path.Combine(PrivateFiles.CreateFolder(folder), $"{Interlocked.Increment(ref _lastSpool)}.spool"));

    /// <summary>Where the host asks for the inputs that are streamed, if there are any.</summary>
    public string? RelayFor(InputSpec[] inputs) =>
        Array.Exists(inputs, input => input.Pipes.Length > 0 || IsStreamed(input)) ? relay.Open() : null;

    /// <exception cref="ChannelLostException">An input is missing, damaged or out of reach.</exception>
    public async Task<LocalPiece?[][]> FetchAsync(
        InputSpec[] inputs,
        WorkerJob job,
        Spool spool,
        FetchProgress progress,
        CancellationToken cancellationToken
    )
    {
        var located = new LocalPiece?[inputs.Length][];
        progress.Expect(
            inputs.Where(input => !input.IsWhole && !IsStreamed(input)).Sum(input => Wanted(input).Count(wanted => wanted.Worker != self))
        );
        for (int i = 0; i < inputs.Length; i++)
        {
            InputSpec input = inputs[i];
            located[i] = input.IsWhole
                ? await job.ShareAsync(KeyOf(input), NewSpool, (shared, forgotten) => FetchAsync(input, shared, null, forgotten))
                    .WaitAsync(cancellationToken)
                : await FetchAsync(input, spool, progress, cancellationToken);
        }

        return located;
    }

    /// <summary>Makes a whole output of another worker one of this worker's.</summary>
    public async Task CopyAsync(OutputLocation from, int partitionCount, CancellationToken cancellationToken)
    {
        await _copies.WaitAsync(cancellationToken);
        try
        {
            using var spool = new Spool(outputs.NewPath(from.Output));
            ChannelIndex? index = null;
            await peers.FetchAsync(
                from.Worker,
                [new PieceName(from.Output, 0, partitionCount)],
                spool,
                (_, landed) => index = landed,
                cancellationToken
            );
            spool.IsKept = true;
            outputs.Add(from.Output, new OutputFile(spool.Path, index!));
        }
        finally
        {
            _copies.Release();
        }
    }

    private static string KeyOf(InputSpec input) =>
        string.Join(' ', Wanted(input).Select(wanted => (wanted.Index, wanted.Worker.Value, wanted.Piece)));

    /// <summary>For each output that is read, the one range that covers all of its partitions in the runs.</summary>
    private static IEnumerable<(int Index, WorkerId Worker, PieceName Piece)> Wanted(InputSpec input)
    {
        var ranges = new (int First, int End)?[input.Outputs.Length];
        foreach (ChannelRun run in input.Runs.Where(run => run.PartitionCount > 0))
        {
            (int first, int end) = (run.FirstPartition, run.FirstPartition + run.PartitionCount);
            foreach (ref (int First, int End)? range in ranges.AsSpan(run.FirstOutput, run.OutputCount))
            {
                range = (Math.Min(range?.First ?? first, first), Math.Max(range?.End ?? end, end));
            }
        }

        return from index in Enumerable.Range(0, ranges.Length)
               where ranges[index] is not null && !input.Pipes.Contains(index)
               let range = ranges[index]!.Value
               select (index, input.Outputs[index].Worker, new PieceName(input.Outputs[index].Output, range.First, range.End - range.First));
    }

    /// <summary>A whole input is not, since the attempts on a worker share one copy of it.</summary>
    private bool IsStreamed(InputSpec input) =>
        input is { IsWhole: false, Bytes: >= LeastBytesToStream }
        && input.Outputs.Select(output => output.Worker).Where(worker => worker != self).Distinct().Count()
            is > 0
                and <= MostWorkersToStream;

    private async Task<LocalPiece?[]> FetchAsync(InputSpec input, Spool spool, FetchProgress? progress, CancellationToken cancellationToken)
    {
        var located = new LocalPiece?[input.Outputs.Length];
        var byWorker = Wanted(input).ToLookup(wanted => wanted.Worker);
        foreach ((int index, _, PieceName piece) in byWorker[self])
        {
            OutputFile file =
                outputs.Find(piece)
                ?? throw new ChannelLostException(input.Outputs[index], $"Output {piece.Output} is no longer on its worker.");
            located[index] = new LocalPiece(file.Path, piece.FirstPartition, file.Index.Offsets);
        }

        if (IsStreamed(input))
        {
            return located;
        }

        // In a random order, so that the consumers of a shuffle do not all begin at the same worker.
        var remote = byWorker.Where(group => group.Key != self).Select(group => group.ToArray()).Shuffle();
        var options = new ParallelOptions { MaxDegreeOfParallelism = StreamsAtOnce, CancellationToken = cancellationToken };
        await Parallel.ForEachAsync(
            remote,
            options,
            async (wanted, stop) =>
            {
                await peers.FetchAsync(wanted[0].Worker, Array.ConvertAll(wanted, one => one.Piece), spool, Landed, stop);

                void Landed(int piece, ChannelIndex index)
                {
                    located[wanted[piece].Index] = new LocalPiece(spool.Path, wanted[piece].Piece.FirstPartition, index.Offsets);
                    progress?.Arrive();
                }
            }
        );
        return located;
    }
}
