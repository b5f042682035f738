using System.Text.Json;
using System.Text.Json.Serialization;
using System.Text.Json.Serialization.Metadata;
using DryadNet.Storage.Mapping;
using DryadNet.Vertex;

namespace DryadNet.Storage.Json;

/// <summary>
/// The serializer leaves a member at zero when its name is in no line, which would turn a misspelling into a wrong answer. This reads
/// lines until it has seen every member that has no default, usually in the first, and refuses the others.
/// </summary>
internal sealed class JsonNameCheck(JsonContract contract)
{
    private const int LeastLines = 100;
    private const int MostKeptNames = 1000;

    private readonly List<int> _unseen = [.. Enumerable.Range(0, contract.Properties.Length)];
    private readonly List<string> _names = [];
    private readonly HashSet<string> _known = [];
    private long _lines;

    /// <summary>Checks that one file by itself has the members that have no default.</summary>
    public void RunForNeeded(InputFile file, VertexContext context)
    {
        _unseen.RemoveAll(member => !IsNeeded(member));
        Run([file], context);
    }

    public void Run(IEnumerable<InputFile> files, VertexContext context)
    {
        InputFile? example = null;
        long bytesRead = context.BytesRead;
        foreach (InputFile file in files.TakeWhile(_ => !IsDone()))
        {
            var folders = new FolderColumns(contract.Named!, file);
            _unseen.RemoveAll(folders.Fills);
            using var reader = new LineReader(FilePiece.Whole(file), TextInput.Utf8CodePage, context);
            while (!IsDone() && reader.Read() > 0)
            {
                for (int line = 0; line < reader.Lines.Length && !IsDone(); line++)
                {
                    if (!TryAddNames(reader.Lines[line].Bytes))
                    {
                        // The scan reports the line.
                        _unseen.Clear();
                    }
                }
            }

            example ??= _lines > 0 ? file : null;
        }

        context.BytesRead = bytesRead;
        foreach (int member in example is null ? [] : _unseen)
        {
            string name = contract.Properties[member].Name;
            if (_names.Exists(other => ColumnNames.Simplify(other) == ColumnNames.Simplify(name)) || IsNeeded(member))
            {
                throw new DryadException(
                    $"No line of '{example!.Uri}' has the property '{name}' for the member {contract.Named!.Members[member]}; "
                        + $"its properties are {ColumnNames.List(_names)}. "
                        + "Use [JsonPropertyName] or a PropertyNamingPolicy, or make the member nullable if it may be absent."
                );
            }
        }
    }

    private bool IsDone() => _unseen.Count == 0 || (_lines >= LeastLines && !_unseen.Exists(IsNeeded));

    private bool IsNeeded(int member)
    {
        JsonPropertyInfo property = contract.Properties[member];
        bool hasDefault = property.AssociatedParameter is { } parameter
            ? parameter.HasDefaultValue
            : contract.Info.CreateObject is null || (contract.Defaults[member] is { } initial && !JsonContract.IsZero(initial));
        return !hasDefault
            && !property.IsSetNullable
            && property.ShouldSerialize is null
            && contract.Info.Options.DefaultIgnoreCondition != JsonIgnoreCondition.WhenWritingDefault;
    }

    private bool TryAddNames(ReadOnlySpan<byte> line)
    {
        if (line.Trim(" \t"u8).IsEmpty)
        {
            return true;
        }

        StringComparison comparison = contract.Info.Options.PropertyNameCaseInsensitive
            ? StringComparison.OrdinalIgnoreCase
            : StringComparison.Ordinal;
        var reader = new Utf8JsonReader(line, JsonLinesReader.SyntaxOf(contract.Info.Options));
        _lines++;
        try
        {
            for (reader.Read(); reader.Read() && reader.TokenType == JsonTokenType.PropertyName; reader.Skip())
            {
                string name = reader.GetString()!;
                _unseen.RemoveAll(member => contract.Properties[member].Name.Equals(name, comparison));
                if (_names.Count < MostKeptNames && _known.Add(name))
                {
                    _names.Add(name);
                }
            }

            return reader.TokenType == JsonTokenType.EndObject;
        }
        catch (Exception e) when (e is JsonException or InvalidOperationException)
        {
            return false;
        }
    }
}
