using System.ComponentModel;
using System.Diagnostics;
using System.Globalization;

namespace DryadNet.Bench;

/// <summary>Spark runs in Python, through spark_jobs.py.</summary>
internal static class Spark
{
    public static bool IsInstalled(Settings settings)
    {
        try
        {
            using Process python = Process.Start(
                settings.Python,
                ["-c", "import importlib.util as u; exit(u.find_spec('pyspark') is None)"]
            );
            python.WaitForExit();
            return python.ExitCode == 0;
        }
        catch (Win32Exception)
        {
            return false;
        }
    }

    public static ProcessStartInfo Start(Job job, Settings settings) =>
        new(
            settings.Python,
            [
                Path.Combine(AppContext.BaseDirectory, "spark_jobs.py"),
                job.Spark!,
                Path.Combine(settings.Data, job.Input!),
                settings.Threads.ToString(CultureInfo.InvariantCulture),
            ]
        );
}
