using System.Diagnostics;
using System.Globalization;

namespace DryadNet.Bench;

/// <summary>A Python process that runs polars_formats.py, and stays warm between its runs.</summary>
internal sealed class PolarsFormats(string python) : IDisposable
{
    private readonly Process _process = Process.Start(
        new ProcessStartInfo(python, [Path.Combine(AppContext.BaseDirectory, "polars_formats.py")])
        {
            RedirectStandardInput = true,
            RedirectStandardOutput = true,
        }
    )!;

    public Lap Run(string[] arguments, Func<double, double> answer)
    {
        _process.StandardInput.WriteLine(string.Join('\t', arguments));
        string line = _process.StandardOutput.ReadLine() ?? throw new InvalidOperationException("Polars failed, and has said why above.");
        double[] figures = [.. line.Split(' ').Select(text => double.Parse(text, CultureInfo.InvariantCulture))];
        return new Lap(figures[0], figures[1], () => answer(figures[2]));
    }

    public void Dispose()
    {
        _process.StandardInput.Close();
        _process.WaitForExit();
        _process.Dispose();
    }
}
