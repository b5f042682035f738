using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Text;
using System.Text.Json.Serialization;
using DryadNet.Storage.Mapping;

namespace DryadNet.Storage.Json;

/// <summary>
/// Matches the properties of one object after another with a type's fields, as <see cref="ColumnNames"/> does for a header.
/// </summary>
internal sealed class JsonMembers(JsonContract contract, JsonScope scope)
{
    /// <summary>The property fills no field, and is the serializer's to ignore, refuse or keep as extension data.</summary>
    public const int NoField = -1;
    private const int Repeated = -2;
    private const int MostKeptNames = 4096;

    private readonly JsonField[] _fields = contract.Fields;
    private readonly Rules[] _rules = Array.ConvertAll(contract.Fields, field => RulesOf(field, scope));
    private readonly JsonShape?[] _shapes = new JsonShape?[contract.Fields.Length];
    private readonly int[] _entryOf = new int[contract.Fields.Length];
    private readonly List<Entry> _entries = [];
    private readonly Dictionary<string, Name> _names = [];

    // The name that was last seen at each place in an object, which is nearly always the next object's too.
    private readonly List<Name> _expected = [];
    private bool _areNamesMatched;

    public enum Content
    {
        Value,
        Null,
        Default,
    }

    public JsonProperties Properties { get; } = new(scope.Syntax);

    /// <summary>For each field, the index of its property in the last object, or -1.</summary>
    public ReadOnlySpan<int> PlacesOfFields => _entryOf;

    public ReadOnlySpan<Entry> Entries => CollectionsMarshal.AsSpan(_entries);

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public JsonShape ShapeOf(int field) => _shapes[field] ??= scope.ShapeOf(_fields[field]);

    /// <summary>Reads an object, and throws if anything follows it.</summary>
    [MethodImpl(MethodImplOptions.AggressiveOptimization)]
    public void Match(ReadOnlySpan<byte> json)
    {
        if (!Properties.Read(json))
        {
            throw JsonMisfit.WrongKind(json, contract.Info.Type, "an object");
        }

        ReadOnlySpan<JsonProperties.Property> found = Properties.Found;
        CollectionsMarshal.SetCount(_entries, found.Length);
        Span<Entry> entries = CollectionsMarshal.AsSpan(_entries);
        if (!Properties.HasSameNames || !_areNamesMatched)
        {
            _areNamesMatched = false;
            MatchNames(json, found, entries);
            _areNamesMatched = true;
        }

        for (int place = 0; place < found.Length; place++)
        {
            (entries[place].Start, entries[place].Value) = (found[place].NameStart, found[place].ValueStart..found[place].ValueEnd);
        }
    }

    private void MatchNames(ReadOnlySpan<byte> json, ReadOnlySpan<JsonProperties.Property> found, Span<Entry> entries)
    {
        _entryOf.AsSpan().Fill(-1);
        bool hasRivals = false;
        for (int place = 0; place < found.Length; place++)
        {
            ref readonly JsonProperties.Property property = ref found[place];
            Name name = NameAt(place, json[property.NameStart..property.NameEnd], property.IsEscaped);
            entries[place] = new Entry(name, name.Field, Start: 0, Value: default);
            if (name.Field >= 0)
            {
                hasRivals |= Has(name.Field);
                _entryOf[name.Field] = place;
            }
        }

        if (hasRivals)
        {
            ChooseAmongRivals();
        }
    }

    public bool Has(int field) => _entryOf[field] >= 0;

    public Range ValueOf(int field) => Entries[_entryOf[field]].Value;

    /// <summary>The value of the property with exactly this name, or nothing.</summary>
    public ReadOnlySpan<byte> Other(ReadOnlySpan<byte> json, ReadOnlySpan<byte> name)
    {
        foreach (Entry entry in Entries)
        {
            if (name.SequenceEqual(entry.Name.Utf8))
            {
                return json[entry.Value];
            }
        }

        return default;
    }

    /// <summary>What a field gets from its property's value. Throws for a null that it cannot take.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public Content ContentOf(int field, ReadOnlySpan<byte> value) =>
        value[0] is (byte)'n' or (byte)'"' && ShapeOf(field).IsNull(value) ? ContentOfNull(field, value) : Content.Value;

    private Content ContentOfNull(int field, ReadOnlySpan<byte> value) =>
        _rules[field].TakesNull
            ? ShapeOf(field) == JsonShape.Opaque
                ? Content.Value
                : Content.Null
            : _fields[field].HasDefault || !_fields[field].IsInput
                ? Content.Default
                : throw new JsonMisfit(
                    $"{JsonMisfit.Show(scope.Text(value))} cannot be read into {_fields[field].Member}. "
                        + "For missing values, make the member nullable."
                );

    /// <summary>Throws unless the object may lack a field.</summary>
    public void AllowAbsent(int field)
    {
        JsonField absent = _fields[field];
        if (!_rules[field].MayBeAbsent && !(scope.IsLenient && !absent.Property.IsRequired && IsInFile(field)))
        {
            throw new JsonMisfit(
                $"There is no property '{absent.Property.Name}' for the member {absent.Member}; "
                    + $"the properties are {ColumnNames.List(_entries.ConvertAll(entry => entry.Name.Text))}. "
                    + "Name its property with [JsonPropertyName(\"name\")]. If it may be absent, "
                    + (absent.Property.IsRequired ? "do not mark it required." : "make the member nullable or give it a default value.")
            );
        }

        foreach (Entry entry in Entries)
        {
            if (entry.Name.CloseFields.Contains(field) && !IsInFile(field))
            {
                throw new JsonMisfit(
                    $"No line has a property for the member {absent.Member}, but this one has {ColumnNames.Misspelling(entry.Name.Text)}"
                );
            }
        }
    }

    private static Rules RulesOf(JsonField field, JsonScope scope)
    {
        bool mayBeNull = scope.IsLenient && !field.Member.Type.IsValueType;
        bool isLeftOut = mayBeNull && scope.Options.DefaultIgnoreCondition == JsonIgnoreCondition.WhenWritingNull;
        return new Rules(field.TakesNull || mayBeNull, field.MayBeAbsent || (isLeftOut && !field.Property.IsRequired));
    }

    private bool IsInFile(int field) => _rules[field].IsInFile = _rules[field].IsInFile || scope.FileHas(_fields[field]);

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    private Name NameAt(int place, ReadOnlySpan<byte> quoted, bool isEscaped)
    {
        ReadOnlySpan<byte> utf8 = isEscaped ? scope.Text(quoted) : quoted[1..^1];
        return place < _expected.Count && utf8.SequenceEqual(_expected[place].Utf8) ? _expected[place] : Expect(place, utf8);
    }

    private Name Expect(int place, ReadOnlySpan<byte> utf8)
    {
        string text = Encoding.UTF8.GetString(utf8);
        if (!_names.TryGetValue(text, out Name? name))
        {
            name = Describe(text);
            _ = _names.Count < MostKeptNames && _names.TryAdd(text, name);
        }

        CollectionsMarshal.SetCount(_expected, Math.Max(_expected.Count, place + 1));
        return _expected[place] = name;
    }

    private Name Describe(string text)
    {
        // Names such as $id and $type belong to the serializer, and are no spelling of Id or Type.
        bool exactOnly = text.StartsWith('$') || contract.Reserved.Contains(text);
        (int Field, int? Looseness) best = _fields
            .Select((field, index) => (index, Looseness: field.Looseness(text)))
            .Where(each => exactOnly ? each.Looseness == 0 : each.Looseness is not null)
            .DefaultIfEmpty((NoField, 0))
            .MinBy(each => each.Item2);
        int[] close = best.Field != NoField || exactOnly ? [] : [.. Enumerable.Range(0, _fields.Length).Where(IsClose)];
        return new Name(text, Encoding.UTF8.GetBytes(text), best.Field, best.Looseness!.Value, close);

        bool IsClose(int field) =>
            _rules[field].MayBeAbsent && _fields[field].IsInput && CloseNames.AreClose(_fields[field].Property.Name, text);
    }

    /// <summary>Of several properties for a field, the closest spelling wins, and of those with the very same name, the last.</summary>
    private void ChooseAmongRivals()
    {
        Span<Entry> entries = CollectionsMarshal.AsSpan(_entries);
        for (int i = 0; i < entries.Length; i++)
        {
            if (entries[i].Field is >= 0 and int field && entries[i].Name.Looseness <= entries[_entryOf[field]].Name.Looseness)
            {
                _entryOf[field] = i;
            }
        }

        for (int i = 0; i < entries.Length; i++)
        {
            if (entries[i].Field is >= 0 and int field && _entryOf[field] != i)
            {
                (Name loser, Name winner) = (entries[i].Name, entries[_entryOf[field]].Name);
                bool isRepeated = loser.Text == winner.Text;
                if (isRepeated ? !scope.Options.AllowDuplicateProperties : loser.Looseness == winner.Looseness)
                {
                    throw new JsonMisfit(
                        $"Both {ColumnNames.Quote(loser.Text)} and {ColumnNames.Quote(winner.Text)} could fill {_fields[field].Member}. "
                            + (isRepeated ? "Remove one." : "Give the member the exact name with [JsonPropertyName(\"name\")].")
                    );
                }

                entries[i] = entries[i] with { Field = isRepeated ? Repeated : NoField };
            }
        }
    }

    /// <summary>A property of the object: the field that it fills, where its name starts, and where its value lies.</summary>
    public record struct Entry(Name Name, int Field, int Start, Range Value);

    /// <summary>A property's name, with the field that it fits best, or else the fields that it looks like a misspelling of.</summary>
    public sealed record Name(string Text, byte[] Utf8, int Field, int Looseness, int[] CloseFields);

    private record struct Rules(bool TakesNull, bool MayBeAbsent, bool IsInFile = false);
}
