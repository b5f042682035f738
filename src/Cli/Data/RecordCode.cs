using System.Globalization;
using System.Text;
using DryadNet.Storage;
using DryadNet.Storage.Csv;
using DryadNet.Storage.Mapping;
using DryadNet.Storage.Untyped;

namespace DryadNet.Cli;

/// <summary>Writes a C# file: the record for an input's columns, with a method that reads the input, and a record for each nested struct.</summary>
internal sealed class RecordCode(DataInput input, string? givenName)
{
    /// <summary>What every record has, and the names that the method uses.</summary>
    private static readonly string[] Reserved =
    [
        .. typeof(object).GetMethods().Select(method => method.Name),
        .. "Clone Deconstruct EqualityContract Finalize MemberwiseClone PrintMembers Read CodePagesEncodingProvider CultureInfo Encoding".Split(
            ' '
        ),
    ];

    private readonly string _name = givenName ?? CSharpText.Identifier(Stem(input.Uri), "") + "Row";
    private readonly SortedSet<string> _usings = new(StringComparer.Ordinal);
    private readonly HashSet<string> _typeNames = [];
    private readonly Dictionary<CellType, string> _nestedNames = [];
    private readonly List<string> _nested = [];

    private bool IsJson => input.Format is DataFormat.Json or DataFormat.Jsonl;

    public string Write(RowColumn[] columns, IEnumerable<string> notes)
    {
        // Names that are blank or occur twice cannot be told apart, so such a header is skipped and the columns match by position.
        CsvOptions csv = input.Csv;
        CsvLayout? layout = input.Layout;
        if (layout is not null && (!csv.HasHeader || !layout.Names.SequenceEqual(layout.Original!.Select(cell => cell.Trim()))))
        {
            csv = csv with { HasHeader = false, SkipLines = layout.Lines > 0 ? (int)layout.Lines : null };
        }

        csv =
            layout is not null && (!csv.HasHeader || layout.Names.Length == 1)
                ? csv with
                {
                    Separator = (char)layout.Dialect.Separator,
                }
                : csv;
        _typeNames.Add(_name);
        string record = Record(
            _name,
            [.. columns.Select(column => new CellField(column.Name, column.Type!))],
            hasNames: layout is null || csv.HasHeader
        );
        string method = input.Format == DataFormat.Jsonl ? "ReadJsonLines" : $"Read{input.Format}";
        string options =
            input.Format == DataFormat.Csv && Settings(csv).ToArray() is [_, ..] settings
                ? $", new CsvOptions {{ {string.Join(", ", settings)} }}"
                : "";
        string[] lines =
        [
            .. _usings.Append("DryadNet").Select(name => $"using {name};"),
            "",
            .. notes.Select(note => $"// {note}"),
            record,
            "{",
            $"    public static IQueryable<{_name}> Read(DryadContext context, string uri = {CSharpText.Literal(input.Uri)}) =>",
            $"        context.{method}<{_name}>(uri{options});",
            "}",
            .. _nested.Select(each => $"\n{each};"),
        ];
        return (string.Join('\n', lines) + "\n").ReplaceLineEndings();
    }

    /// <summary>The last name in the uri that is no pattern and no name=value folder, without its extensions.</summary>
    private static string Stem(string uri) =>
        uri.Split('/', '\\')
            .Where(name => !FolderValue.IsOne(name))
            .Select(name => name.Split('.', '*')[0])
            .LastOrDefault(name => name.Any(char.IsLetter))
        ?? "";

    private IEnumerable<string> Settings(CsvOptions csv)
    {
        (string Name, string? Value)[] settings =
        [
            (nameof(csv.HasHeader), csv.HasHeader ? null : "false"),
            (nameof(csv.SkipLines), csv.SkipLines?.ToString(CultureInfo.InvariantCulture)),
            (nameof(csv.Separator), csv.Separator is { } separator ? CSharpText.Literal(separator) : null),
            (
                nameof(csv.Culture),
                csv.ChosenCulture is { } culture
                    ? Using("System.Globalization", $"CultureInfo.GetCultureInfo({CSharpText.Literal(culture.Name)})")
                    : null
            ),
            (
                nameof(csv.Encoding),
                csv.Encoding is { CodePage: var page }
                    ? Using(
                        "System.Text",
                        $"{(CodePagesEncodingProvider.Instance.GetEncoding(page) is null ? "Encoding" : "CodePagesEncodingProvider.Instance")}.GetEncoding({page})"
                    )
                    : null
            ),
            (nameof(csv.NullValues), csv.ChosenNullValues is { } nulls ? $"[{string.Join(", ", nulls.Select(CSharpText.Literal))}]" : null),
            (nameof(csv.BackslashEscapes), csv.BackslashEscapes ? "true" : null),
        ];
        return settings.Where(setting => setting.Value is not null).Select(setting => $"{setting.Name} = {setting.Value}");
    }

    private string Using(string name, string code)
    {
        _usings.Add(name);
        return code;
    }

    private string Record(string name, CellField[] fields, bool hasNames)
    {
        HashSet<string> taken = new([name, .. Reserved], StringComparer.OrdinalIgnoreCase);
        ILookup<string, CellField> alike = fields.ToLookup(field => ColumnNames.Simplify(field.Name));
        string[] members =
        [
            .. fields.Select((field, index) => CSharpText.Unused(CSharpText.Identifier(field.Name, $"Column{index + 1}"), taken)),
        ];
        ILookup<string, string> membersAlike = members.ToLookup(ColumnNames.Simplify);
        IEnumerable<string> parameters = fields.Zip(
            members,
            (field, member) =>
            {
                // A member finds the one column that has its letters and digits. The serializer keeps names with $ for itself.
                string simple = ColumnNames.Simplify(field.Name);
                bool isFound =
                    ColumnNames.AreAlike(member, field.Name)
                    && alike[simple].Count() == 1
                    && membersAlike[simple].Count() == 1
                    && field.Name[0] != '$';
                return $"    {(hasNames && !isFound ? Attribute(field.Name) : "")}{TypeOf(field.Type, member)} {member}";
            }
        );
        return $"public sealed record {name}(\n{string.Join(",\n", parameters)}\n)";
    }

    private string Attribute(string column) =>
        IsJson ? Using("System.Text.Json.Serialization", $"[property: JsonPropertyName({CSharpText.Literal(column)})] ")
        : string.IsNullOrWhiteSpace(column)
            ? throw new DryadException("A column has a blank name, which no member can have. Read the input as DryadRow.")
        : Using("System.ComponentModel.DataAnnotations.Schema", $"[property: Column({CSharpText.Literal(column)})] ");

    private string TypeOf(CellType type, string member) =>
        type.Kind switch
        {
            CellKind.Scalar => CSharpText.Name(type.Scalar!),
            CellKind.Struct when type.Fields.Length > 0 => Nested(type with { HasNulls = false }, member),
            CellKind.List => $"List<{TypeOf(type.Fields[0].Type, member)}>",
            CellKind.Map =>
                $"Dictionary<{TypeOf(type.Fields[0].Type with { HasNulls = false }, member)}, {TypeOf(type.Fields[1].Type, member)}>",
            _ => IsJson ? Using("System.Text.Json", "JsonElement") : "string",
        } + (type.HasNulls ? "?" : "");

    private string Nested(CellType type, string member)
    {
        if (!_nestedNames.TryGetValue(type, out string? name))
        {
            int place = _nested.Count;
            _nestedNames[type] = name = CSharpText.Unused(_name + member.TrimStart('_'), _typeNames);
            _nested.Add("");
            _nested[place] = Record(name, type.Fields, hasNames: true);
        }

        return name;
    }
}
