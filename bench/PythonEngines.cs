using System.ComponentModel;
using System.Diagnostics;
using System.Globalization;

namespace DryadNet.Bench;

/// <summary>Spark and Polars run in Python, through spark_jobs.py and polars_jobs.py.</summary>
internal static class PythonEngines
{
    /// <summary>Null for an engine that runs in .NET.</summary>
    public static string? Package(Engine engine) =>
        engine switch
        {
            Engine.Spark => "pyspark",
            Engine.Polars => "polars",
            _ => null,
        };

    public static bool IsInstalled(Engine engine, Settings settings)
    {
        try
        {
            using Process python = Process.Start(
                settings.Python,
                ["-c", $"import importlib.util as u; exit(u.find_spec('{Package(engine)}') is None)"]
            );
            python.WaitForExit();
            return python.ExitCode == 0;
        }
        catch (Win32Exception)
        {
            return false;
        }
    }

    public static ProcessStartInfo Start(Job job, Engine engine, Settings settings) =>
        new(
            settings.Python,
            [
                Path.Combine(AppContext.BaseDirectory, engine == Engine.Spark ? "spark_jobs.py" : "polars_jobs.py"),
                engine == Engine.Spark ? job.Spark! : job.Polars!,
                Path.Combine(settings.Data, job.Input!),
                settings.Threads.ToString(CultureInfo.InvariantCulture),
            ]
        );
}
