using System.Diagnostics.CodeAnalysis;
using System.Reflection;
using DryadNet.Execution;
using DryadNet.Jobs;
using DryadNet.Protocol;
using DryadNet.Vertex;
using DryadNet.Watching;

namespace DryadNet.Remote;

/// <summary>Runs one attempt in a vertex host, from its inputs to its output.</summary>
[SuppressMessage("Design", "CA1001", Justification = "Its token source has no timer to free, and may be cancelled at any time.")]
internal sealed class HostAttempt(
    ExecuteAttempt order,
    HostedJob job,
    HostChannels channels,
    Action<PipeGrew> grew,
    Action<AttemptExecuted> report
) : SlotThreads.IWork
{
    private readonly CancellationTokenSource _cancellation = new();
    private volatile VertexContext? _context;
    private AttemptExecuted? _executed;

    public double Progress => _context?.Progress ?? 0;

    /// <summary>Sets the token at once. Its callbacks, which are the user's code, run elsewhere.</summary>
    public void Interrupt() => _ = _cancellation.CancelAsync();

    public void Run()
    {
        var printed = AttemptConsole.Begin();
        try
        {
            _executed = Execute(order.Spec);
        }
        catch (Exception exception)
        {
            _executed = new AttemptExecuted(
                _cancellation.IsCancellationRequested
                    ? new AttemptReport(order.Spec.Id, AttemptOutcome.Canceled)
                    : new AttemptReport(order.Spec.Id, AttemptOutcome.Failed) { Failure = Failure.From(exception) },
                null
            );
        }

        _executed = _executed with { Report = _executed.Report with { Console = printed.End() } };
    }

    public void Report() => report(_executed!);

    private AttemptExecuted Execute(AttemptSpec spec)
    {
        (JobEnvironment environment, Assembly? code) = job.Prepare(spec);
        int streams = order.Inputs.Sum(input => input.Pipes.Length + input.Shares.Count(share => input.Places[share.Indexes[0]] is null));
        using var reader = new ChannelReader(channels.Links, channels.Settings.StreamBytes, streams, _cancellation.Token)
        {
            Patience = order.Patience,
        };
        using var channel = new ChannelWriter(channels.Memory, order.Output);
        var writer = new OutputWriter(
            channel,
            spec.PartitionCount,
            channels.CompressionFor(job.Compression),
            stretch => grew(new PipeGrew(spec.Id, stretch))
        );
        int opened = 0;
        _context = AttemptRunner.CreateContext(
            spec,
            environment,
            input => new HostInput(input, spec.FirstPartition, order.Inputs[opened++], reader, channels),
            _cancellation.Token
        );
        _context.Pipe = spec.WritesPipe ? writer : null;
        AttemptReport ended = AttemptRunner.Run(spec, code, _context, out VertexOutput? output);
        using (output)
        {
            if (reader.Lost is { } lost && ended.Outcome is AttemptOutcome.Succeeded or AttemptOutcome.Failed)
            {
                return new AttemptExecuted(
                    ended with
                    {
                        Outcome = AttemptOutcome.LostInput,
                        Result = null,
                        Lost = lost.Location,
                        Failure = Failure.From(lost),
                    },
                    null
                );
            }

            if (reader.Unopened is { } unopened && ended.Outcome is AttemptOutcome.Succeeded or AttemptOutcome.Failed)
            {
                return new AttemptExecuted(
                    ended with
                    {
                        Outcome = AttemptOutcome.Failed,
                        Result = null,
                        Failure = Failure.From(unopened),
                    },
                    null
                );
            }

            if (output is null)
            {
                return new AttemptExecuted(ended, null);
            }

            (StoredChannel stored, ulong fingerprint) = writer.Complete(output, _cancellation.Token);
            return new AttemptExecuted(ended with { Result = ended.Result! with { Fingerprint = fingerprint } }, stored);
        }
    }
}
