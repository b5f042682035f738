using System.Collections.Immutable;
using System.Globalization;
using DryadNet.Execution;
using DryadNet.Jobs;
using DryadNet.Planner;
using DryadNet.Planner.Compilation;
using DryadNet.Planner.Plan;
using DryadNet.Replaying;
using DryadNet.Storage;
using DryadNet.Storage.Untyped;
using DryadNet.Vertex;
using DryadNet.Watching;

namespace DryadNet.Engine;

/// <summary>Does what a planned job needs of the client before a backend can run it: compiles it and uploads its collections.</summary>
internal sealed class JobLauncher(DryadOptions options, IJobBackend backend) : IDisposable
{
    private readonly WorkerLocalScope _workerLocals = new();
    private readonly StoreSettings _stores = StoreSettings.Of(options);

    /// <summary>Waits for a job, and throws unless it succeeded.</summary>
    public static JobOutcome Conclude(IRunningJob job, CancellationToken cancellationToken) => WaitFor(job).OrThrow(cancellationToken);

    /// <summary>Waits until a job has ended and is off the terminal.</summary>
    public static JobOutcome WaitFor(IRunningJob job)
    {
        JobOutcome outcome = job.Completion.GetAwaiter().GetResult();
        TerminalProgress.Refresh();
        return outcome;
    }

    public (IRunningJob Job, CompiledCode Code) Start(PlannedJob planned, CancellationToken cancellationToken, bool streams = false)
    {
        cancellationToken.ThrowIfCancellationRequested();
        CompiledCode code = VertexCompiler.Compile(planned.Source, planned.References);
        if (WarmUp.Helps(backend))
        {
            WarmUp.Code(code.Assembly);
        }

        (string id, JobSettings settings) = (NewId(), Settings());
        foreach (object? captured in planned.Captures.Select(UserValues.In))
        {
            _workerLocals.Track(captured);
        }

        var uploaded = new Dictionary<DatasetId, DatasetId>();
        try
        {
            foreach ((UploadNode upload, DatasetId placeholder) in planned.Uploads)
            {
                uploaded[placeholder] = backend.Upload(Read(upload, id, settings, cancellationToken), cancellationToken);
            }

            var plan = new JobPlan(uploaded.Count == 0 ? planned.Stages : Resolve(planned.Stages, uploaded), planned.Groups, settings)
            {
                Warnings = planned.Warnings,
            };
            return (Submit(id, plan, new VertexCode(code.Assembly, code.Image, code.References), planned, streams), code);
        }
        finally
        {
            foreach (DatasetId dataset in uploaded.Values)
            {
                backend.Free(dataset);
            }
        }
    }

    /// <summary>The statistics of sources, from a job of one vertex. If that fails, the real job is left to report why.</summary>
    public SourceStatistics[]? Measure(IReadOnlyList<(DataSource Source, ScanRequest Request)> scans, CancellationToken cancellationToken)
    {
        object[] captures = [.. scans.SelectMany(scan => (object[])[scan.Source, scan.Request])];
        List<SourceStatistics> found = Ask<StatisticsProgram, SourceStatistics>(
            "Measure the sources",
            captures,
            attempts: 1,
            cancellationToken
        ).Found;
        return found.Count == scans.Count ? [.. found] : null;
    }

    /// <summary>The columns of a source of untyped rows, from a job of one vertex.</summary>
    public SourceColumns Survey(RowSource source, CancellationToken cancellationToken)
    {
        (List<SourceColumns> found, IRunningJob job) = Ask<SurveyProgram, SourceColumns>(
            "Find the columns",
            [source],
            options.MaxAttempts,
            cancellationToken
        );
        Conclude(job, cancellationToken);
        return found[0];
    }

    public void Dispose() => _workerLocals.Dispose();

    private static string NewId() => Random.Shared.NextInt64(1L << 48).ToString("x12", CultureInfo.InvariantCulture);

    private static ImmutableArray<StagePlan> Resolve(ImmutableArray<StagePlan> stages, Dictionary<DatasetId, DatasetId> uploaded) =>
        [
            .. stages.Select(stage =>
                stage with
                {
                    Inputs =
                    [
                        .. stage.Inputs.Select(input =>
                            input.Producers is [{ Dataset: { } dataset }] && uploaded.TryGetValue(dataset, out DatasetId real)
                                ? input with
                                {
                                    Producers = [new Producer(null, real)],
                                }
                                : input
                        ),
                    ],
                }
            ),
        ];

    /// <summary>Runs a stage that needs no generated code, and collects what it gives.</summary>
    private (List<T> Found, IRunningJob Job) Ask<TProgram, T>(
        string name,
        object[] captures,
        int attempts,
        CancellationToken cancellationToken
    )
    {
        cancellationToken.ThrowIfCancellationRequested();
        var stage = new StagePlan
        {
            Id = new StageId(0),
            Name = name,
            Program = typeof(TProgram).AssemblyQualifiedName!,
            Role = StageRole.Result,
        };
        IRunningJob job = backend.Submit(
            new JobSubmission(
                NewId(),
                new JobPlan([stage], [], Settings() with { MaxAttempts = attempts }),
                null,
                _stores.AddTo(captures),
                null
            )
        );
        using CancellationTokenRegistration registration = cancellationToken.Register(job.Cancel);
        var found = new List<T>();
        using var reader = new RowReader<Cell<T>>(job.Results(CancellationToken.None));
        while (reader.Next())
        {
            found.AddRange(reader.Batch.ToArray().Select(cell => cell.Value));
        }

        cancellationToken.ThrowIfCancellationRequested();
        return (found, job);
    }

    private IRunningJob Submit(string id, JobPlan plan, VertexCode code, PlannedJob planned, bool streams)
    {
        CultureInfo culture = CultureInfo.CurrentCulture;
        var submission = new JobSubmission(id, plan, code, _stores.AddTo(planned.Captures), options.Progress)
        {
            Describe = options.RecordJobs ? planned.Describe : null,
            StreamsResult = streams,
            UsesConsole = planned.Analysis.UsesConsole,
            Observer = ClientTelemetry.Start(id, options),
            WriteKit = failed => LocalKit.Write(failed, code, culture),
        };
        IRunningJob job;
        try
        {
            job = backend.Submit(submission);
        }
        catch (Exception error) when (submission.Observer is { } observer)
        {
            observer.End(new JobEnd(new JobStatus { Id = id, State = JobState.Failed }, new JobError(error.Message, null, null), null));
            throw;
        }

        foreach (DryadCounter counter in planned.Analysis.Counters)
        {
            counter.Follow(() => job.Completion.IsCompleted ? job.Status : null);
        }

        foreach (CancellationToken token in planned.Analysis.Tokens)
        {
            CancellationTokenRegistration link = token.Register(job.Cancel);
            _ = job.Completion.ContinueWith(_ => link.Unregister(), TaskScheduler.Default);
        }

        return TerminalProgress.Watch(job, options);
    }

    private JobSettings Settings() =>
        new()
        {
            PartitionBytes = options.PartitionBytes,
            MaxAttempts = options.MaxAttempts,
            Compression = options.Compression,
            Choices = options.Choices,
            Speculation = options.Speculation,
            Culture = CultureInfo.CurrentCulture.Name,
            SamplesKeys = options.RecordJobs,
        };

    private VertexOutput Read(UploadNode upload, string id, JobSettings settings, CancellationToken cancellationToken)
    {
        var program = (VertexProgram)
            Activator.CreateInstance(
                typeof(UploadProgram<>).MakeGenericType(upload.Item.Type),
                upload.Items,
                upload.Partitions,
                upload.Limit
            )!;
        using JobEnvironment environment = backend.ClientEnvironment(id, settings, []);
        try
        {
            return program
                .Run(
                    new VertexContext
                    {
                        Job = environment,
                        AttemptName = "upload",
                        FirstPartition = 0,
                        PartitionCount = 1,
                        Inputs = [],
                        Cancellation = cancellationToken,
                    }
                )
                .Output;
        }
        catch (Exception error) when (!cancellationToken.IsCancellationRequested)
        {
            throw new DryadJobException($"Job {id} failed while it read the collection given to From: {error.Message}", id, null, error);
        }
    }
}
