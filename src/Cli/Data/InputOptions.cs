using System.CommandLine;
using System.CommandLine.Parsing;
using System.Globalization;
using System.Text;

namespace DryadNet.Cli;

/// <summary>The arguments that say which data a command reads, and how.</summary>
internal sealed class InputOptions
{
    private readonly Argument<string> _uri = new("uri") { Description = "A file, a folder or a glob, as a query would name it." };
    private readonly Option<DataFormat?> _format = new("--format") { Description = "Default: told from the first file." };
    private readonly Option<bool> _noHeader = new("--no-header") { Description = "CSV: the first line is a row." };
    private readonly Option<int?> _skipLines = new("--skip-lines") { Description = "CSV: the number of lines above the header." };
    private readonly Option<bool> _escapes = new("--backslash-escapes") { Description = "CSV: a quote in a quoted cell is \\\"." };
    private readonly Option<string[]> _nulls = new("--null")
    {
        Description = "CSV: a text that means null, besides the empty cell. May be repeated.",
    };

    private readonly Option<char?> _separator = new("--separator")
    {
        Description = "CSV: one character, or tab.",
        CustomParser = result => Parse<char?>(result, "one character", text => text is "tab" or "\\t" ? '\t' : char.Parse(text)),
    };

    private readonly Option<CultureInfo?> _culture = new("--culture")
    {
        Description = "CSV: how numbers and dates are spelled, such as de-DE.",
        CustomParser = result => Parse(result, "a culture", text => CultureInfo.GetCultureInfo(text, predefinedOnly: true)),
    };

    private readonly Option<Encoding?> _encoding = new("--encoding")
    {
        Description = "CSV: the encoding of files without a byte order mark, such as windows-1252.",
        CustomParser = result =>
            Parse(result, "an encoding", text => CodePagesEncodingProvider.Instance.GetEncoding(text) ?? Encoding.GetEncoding(text)),
    };

    public InputOptions(Command command)
    {
        _uri.Validators.Add(result =>
        {
            if (result.Tokens is [{ Value: "" }])
            {
                result.AddError("The uri is empty.");
            }
        });
        command.Add(_uri);
        Array.ForEach<Option>([_format, _separator, _noHeader, _skipLines, _culture, _encoding, _nulls, _escapes], command.Add);
    }

    public static Option<int> Positive(Option<int> option)
    {
        option.Validators.Add(result =>
        {
            if (result.Tokens is [{ Value: var text }] && int.TryParse(text, CultureInfo.InvariantCulture, out int number) && number < 1)
            {
                result.AddError($"{option.Name} must be at least 1.");
            }
        });
        return option;
    }

    public DataInput Open(ParseResult parsed)
    {
        var csv = new CsvOptions
        {
            HasHeader = !parsed.GetValue(_noHeader),
            Separator = parsed.GetValue(_separator),
            SkipLines = parsed.GetValue(_skipLines),
            Encoding = parsed.GetValue(_encoding),
            BackslashEscapes = parsed.GetValue(_escapes),
        };
        csv = parsed.GetValue(_culture) is { } culture ? csv with { Culture = culture } : csv;
        csv = parsed.GetValue(_nulls) is [_, ..] nulls ? csv with { NullValues = [.. nulls.Prepend("").Distinct()] } : csv;
        return new DataInput(parsed.GetValue(_uri)!, parsed.GetValue(_format), csv);
    }

    private static T? Parse<T>(ArgumentResult result, string what, Func<string, T> parse)
    {
        try
        {
            return parse(result.Tokens[0].Value);
        }
        catch (Exception e) when (e is ArgumentException or FormatException)
        {
            result.AddError($"'{result.Tokens[0].Value}' is not {what}.");
            return default;
        }
    }
}
