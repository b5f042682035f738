using System.Collections.Concurrent;
using System.Reflection;
using System.Runtime.CompilerServices;
using DryadNet.Jobs;
using Microsoft.Extensions.Logging;
using Microsoft.Extensions.Logging.Abstractions;

namespace DryadNet.Watching;

/// <summary>Keeps the program's loggers and listeners, which may be slow or throw, away from the event loop and from the job's outcome.</summary>
internal sealed class ClientTelemetry : IJobObserver
{
    private readonly ConcurrentQueue<AttemptSummary> _attempts = new();
    private JobTelemetry? _job;

    /// <summary>Null if nobody listens.</summary>
    public static IJobObserver? Start(string jobId, DryadOptions options) =>
        options.LoggerFactory is not null || (Diagnostics.IsLoaded && HasListeners()) ? Create(jobId, options) : null;

    public void Add(AttemptSummary attempt) => _attempts.Enqueue(attempt);

    public void CatchUp()
    {
        while (_attempts.TryDequeue(out AttemptSummary? attempt))
        {
            Shield(() => _job?.Add(attempt));
        }
    }

    public void End(JobEnd end)
    {
        CatchUp();
        Shield(() => _job?.End(end.Status, end.Error));
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    private static bool HasListeners() => Instruments.HasListeners;

    [MethodImpl(MethodImplOptions.NoInlining)]
    private static ClientTelemetry Create(string jobId, DryadOptions options)
    {
        var telemetry = new ClientTelemetry();
        Shield(() =>
            telemetry._job = new JobTelemetry(
                jobId,
                AppDomain.CurrentDomain.FriendlyName,
                options.LoggerFactory?.CreateLogger("DryadNet.Job") ?? NullLogger.Instance,
                failures: LogLevel.Warning
            )
        );
        return telemetry;
    }

    private static void Shield(Action report)
    {
        try
        {
            report();
        }
        catch (Exception)
        {
            // The place to tell of it is what failed, and the job's result is sound.
        }
    }

    /// <summary>Nobody can listen until the assembly of traces and meters is loaded, and loading it would slow a program's start.</summary>
    private static class Diagnostics
    {
        private static volatile bool _isLoaded;

        static Diagnostics()
        {
            AppDomain.CurrentDomain.AssemblyLoad += (_, load) => Note(load.LoadedAssembly);
            Array.ForEach(AppDomain.CurrentDomain.GetAssemblies(), Note);
        }

        public static bool IsLoaded => _isLoaded;

        private static void Note(Assembly assembly)
        {
            if (assembly.FullName!.StartsWith("System.Diagnostics.DiagnosticSource,", StringComparison.Ordinal))
            {
                _isLoaded = true;
            }
        }
    }
}
