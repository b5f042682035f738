using System.CommandLine;
using DryadNet.Storage.Untyped;

namespace DryadNet.Cli;

/// <summary><c>dryad schema</c>.</summary>
internal static class SchemaCommand
{
    private const int DefaultRows = 1_000_000;

    public static Command Create()
    {
        var name = new Option<string>("--name") { Description = "The record's name. Default: made from the input's." };
        var rows = new Option<int>("--rows")
        {
            Description = "About how many rows of CSV or JSON to look at.",
            DefaultValueFactory = _ => DefaultRows,
        };
        var command = new Command("schema", "Print a C# record that reads CSV, JSON, Parquet or Delta input.")
        {
            name,
            InputOptions.Positive(rows),
        };
        var options = new InputOptions(command);
        name.Validators.Add(result =>
        {
            if (result.Tokens is [{ Value: var given }] && CSharpText.Identifier(given, "_") != given)
            {
                result.AddError("--name takes letters and digits, and starts with a capital.");
            }
        });
        command.SetAction(parsed =>
        {
            using DataInput input = options.Open(parsed);
            Console.Write(Code(input, parsed.GetValue(name), parsed.GetValue(rows)));
            return ExitCodes.Success;
        });
        return command;
    }

    public static string Code(DataInput input, string? name, int rows = DefaultRows)
    {
        string[] rivals = CultureGuess.Apply(input);
        SourceColumns found = input.Survey(rows);
        if (found.Problem is not null || found.Columns.Length == 0)
        {
            throw new DryadException(
                found.Problem
                    ?? $"'{input.Uri}' has no columns: it is empty, or it is JSON with no object on a line of its own or in an array."
            );
        }

        IEnumerable<string?> notes =
        [
            !found.IsSample ? null : "The types and the nulls are those of the first rows. To look at more, pass --rows.",
            found.BadRows == 0
                ? null
                : $"{found.BadRows} of the records are malformed, and fail a job. WithErrors() gives them as rejects.",
            rivals is []
                ? null
                : $"Some texts are numbers or dates under {string.Join(" and ", rivals)}, but not the same ones. Pass --culture.",
        ];
        return new RecordCode(input, name).Write(found.Columns, notes.OfType<string>());
    }
}
