using System.CommandLine;
using System.Globalization;
using DryadNet.Simulation;

namespace DryadNet.Cli;

/// <summary><c>dryad simulate</c>.</summary>
internal static class SimulateCommand
{
    public static Command Create()
    {
        var file = new Argument<FileInfo>("scenario") { Description = "A JSON file that describes machines, a job and policies." };
        file.AcceptExistingOnly();
        Option<int?> seeds = CommonOptions.Count("--seeds", 10_000, "How many times each run is repeated. Default: as the file says.");
        Option<bool> json = Listing.JsonOption();
        var command = new Command("simulate", "Run the scheduler on virtual machines, and compare policies.") { file, seeds, json };
        command.SetAction(parsed =>
        {
            SimulationResult[] results =
            [
                .. ScenarioFile
                    .Parse(Read(parsed.GetValue(file)!))
                    .Select(scenario => Simulator.Simulate(scenario with { Seeds = parsed.GetValue(seeds) ?? scenario.Seeds })),
            ];
            if (parsed.GetValue(json))
            {
                Listing.Json(results);
                return;
            }

            Listing.Table(
                ["RUN", "SECONDS", "DEVIATION", "SPEEDUP", "PAPER", "VERTICES", "COPIES", "WASTED S/MACHINE", "CROSS-RACK GB"],
                results.Select(run =>
                    new object[]
                    {
                        run.Name,
                        Rounded(run.Seconds, 1),
                        Rounded(run.StandardDeviation, 1),
                        Rounded(results[0].Seconds / run.Seconds, 2),
                        Rounded(run.PaperSeconds, 0),
                        run.Vertices,
                        Rounded(run.Copies, 1),
                        Rounded(run.WastedSecondsPerMachine, 1),
                        Rounded(run.CrossRackGigabytes, 2),
                    }
                )
            );
        });
        return command;
    }

    private static string Rounded(double? value, int decimals) =>
        value is { } number && double.IsFinite(number) ? number.ToString($"F{decimals}", CultureInfo.InvariantCulture) : "-";

    private static string Read(FileInfo file)
    {
        try
        {
            return File.ReadAllText(file.FullName);
        }
        catch (Exception exception) when (exception is IOException or UnauthorizedAccessException)
        {
            throw new DryadException($"The scenario cannot be read: {exception.Message}", exception);
        }
    }
}
