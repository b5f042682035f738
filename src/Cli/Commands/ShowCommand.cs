using System.CommandLine;
using DryadNet.Storage;
using DryadNet.Storage.Untyped;

namespace DryadNet.Cli;

/// <summary><c>dryad show</c>.</summary>
internal static class ShowCommand
{
    public static Command Create()
    {
        var count = new Option<int>("--rows", "-n") { Description = "How many rows to print.", DefaultValueFactory = _ => 20 };
        var command = new Command("show", "Print the first rows of CSV, JSON, Parquet or Delta input.") { InputOptions.Positive(count) };
        var options = new InputOptions(command);
        command.SetAction(parsed =>
        {
            using DataInput input = options.Open(parsed);
            SourceColumns found = input.Survey(RowSource.SampledRows);
            IEnumerable<DryadRow> rows = LoneScan.Partitions<DryadRow>(input.Source.With(found), input.Context).SelectMany(part => part);
            RowTable.Print(rows.Take(parsed.GetValue(count)), found.Columns.Select(column => column.Name), Console.Out);
            return ExitCodes.Success;
        });
        return command;
    }
}
