using System.Collections.Immutable;
using System.Diagnostics;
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

    public (IRunningJob Job, CompiledCode Code) Start(
        PlannedJob planned,
        QueryRun run,
        CancellationToken cancellationToken,
        bool streams = false
    )
    {
        cancellationToken.ThrowIfCancellationRequested();
        long started = Stopwatch.GetTimestamp();
        CompiledCode code = VertexCompiler.Compile(planned.Source, planned.References);
        planned.CompileTime = Stopwatch.GetElapsedTime(started);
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
                Name = run.Name,
                Purpose = run.Purpose,
            };
            return (
                Submit(id, plan, new VertexCode(code.Assembly, code.Image, code.References), planned, run, streams, cancellationToken),
                code
            );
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
    public SourceStatistics[]? Measure(
        IReadOnlyList<(DataSource Source, ScanRequest Request)> scans,
        QueryRun run,
        CancellationToken cancellationToken
    )
    {
        object[] captures = [.. scans.SelectMany(scan => (object[])[scan.Source, scan.Request])];
        List<SourceStatistics> found = Ask<StatisticsProgram, SourceStatistics>(
            JobPurpose.Statistics,
            captures,
            [.. scans.Select(scan => scan.Source)],
            run,
            cancellationToken
        ).Found;
        return found.Count == scans.Count ? [.. found] : null;
    }

    /// <summary>The columns of a source of untyped rows, from a job of one vertex.</summary>
    public SourceColumns Survey(RowSource source, QueryRun run, CancellationToken cancellationToken)
    {
        (List<SourceColumns> found, IRunningJob job) = Ask<SurveyProgram, SourceColumns>(
            JobPurpose.Columns,
            [source],
            [source],
            run,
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
        JobPurpose purpose,
        object[] captures,
        object[] sources,
        QueryRun run,
        CancellationToken cancellationToken
    )
    {
        cancellationToken.ThrowIfCancellationRequested();
        long started = Stopwatch.GetTimestamp();
        (string name, int attempts) =
            purpose == JobPurpose.Statistics ? ("Measure the sources", 1) : ("Find the columns", options.MaxAttempts);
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
                new JobPlan([stage], [], Settings() with { MaxAttempts = attempts }) { Name = run.Name, Purpose = purpose },
                null,
                _stores.AddTo(captures),
                null
            )
            {
                Cancellation = cancellationToken,
                Describe = HasLog(purpose)
                    ? () =>
                        new(
                            [
                                [name],
                            ],
                            "",
                            []
                        )
                        {
                            Origin = run.Origin(sources.Select(source => $"{source}"), []),
                        }
                    : null,
            }
        );
        using CancellationTokenRegistration registration = cancellationToken.Register(job.Cancel);
        var found = new List<T>();
        using var reader = new RowReader<Cell<T>>(job.Results(CancellationToken.None));
        while (reader.Next())
        {
            found.AddRange(reader.Batch.ToArray().Select(cell => cell.Value));
        }

        cancellationToken.ThrowIfCancellationRequested();
        run.Helped(new HelperRun(name, Stopwatch.GetElapsedTime(started)));
        return (found, job);
    }

    private IRunningJob Submit(
        string id,
        JobPlan plan,
        VertexCode code,
        PlannedJob planned,
        QueryRun run,
        bool streams,
        CancellationToken cancellationToken
    )
    {
        CultureInfo culture = CultureInfo.CurrentCulture;
        var submission = new JobSubmission(id, plan, code, _stores.AddTo(planned.Captures), options.Progress)
        {
            Describe = HasLog(run.Purpose)
                ? () => planned.Describe() with { Origin = run.Origin(planned.Inputs, run.OutputsOf(plan)) }
                : null,
            StreamsResult = streams,
            Cancellation = cancellationToken,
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

    /// <summary>Of the helper jobs, only one that finds columns can be all that there is to see of a failed query.</summary>
    private bool HasLog(JobPurpose purpose) => options.RecordJobs && purpose is (JobPurpose.Query or JobPurpose.Columns);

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
            IsProfiled = options.RecordJobs && options.ProfileOperators,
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
