using System.Runtime.CompilerServices;
using System.Text.Json;
using DryadNet.Vertex;

namespace DryadNet.Storage.Json;

// Most lines have the same property names as the line before. A run of such lines is read a column at a time: first all their values
// are located, and then each column parses its own in one loop. Any other line, and any bad one, ends the run and is read by itself,
// which is also what reports its error.
internal sealed unsafe partial class JsonLinesReader
{
    // The lines of a run and the places of their values should stay in the processor's first cache.
    private const int MostRunLines = 64;

    // Where each field's value lies in each line of the run, one field after another.
    private JsonValueBytes[]? _runValues;

    /// <summary>Adds a row for each of the first lines that has the names of the last row's line, and returns how many those are.</summary>
    [MethodImpl(MethodImplOptions.AggressiveOptimization)]
    private int ParseRun(ReadOnlySpan<Utf8Text> lines, int firstLine, JsonMembers members)
    {
        int count = LocateValues(lines.Slice(firstLine, Math.Min(lines.Length - firstLine, MostRunLines)), members);
        for (int field = 0; field < _columns.Length && count > 0; field++)
        {
            if (members.Has(field))
            {
                count = ParseColumn(field, _runValues.AsSpan(field * MostRunLines, count), members);
            }
            else if (_isUsed[field])
            {
                object? value = AbsentValue(field);
                for (int row = 0; row < count; row++)
                {
                    _columns[field].Set(value, _rows + row);
                }
            }
        }

        for (int row = 0; row < count; row++)
        {
            _lineOfRow[_rows++] = firstLine + row;
        }

        return count;
    }

    [MethodImpl(MethodImplOptions.AggressiveOptimization)]
    private int LocateValues(ReadOnlySpan<Utf8Text> lines, JsonMembers members)
    {
        JsonValueBytes[] values = _runValues ??= new JsonValueBytes[_columns.Length * MostRunLines];
        JsonProperties properties = members.Properties;
        ReadOnlySpan<int> places = members.PlacesOfFields;
        _scope.MayHaveEscapes = false;
        for (int line = 0; line < lines.Length; line++)
        {
            // A short line lies in the array of lines, which may move.
            ReadOnlySpan<byte> text = lines[line].Bytes;
            if (!lines[line].IsBorrowed || !HasSameNames(text, properties))
            {
                return line;
            }

            _scope.MayHaveEscapes |= properties.MayHaveEscapes;
            byte* start = (byte*)Unsafe.AsPointer(in text[0]);
            ReadOnlySpan<JsonProperties.Property> found = properties.Found;
            for (int field = 0; field < places.Length; field++)
            {
                if (places[field] is >= 0 and int place)
                {
                    ref readonly JsonProperties.Property property = ref found[place];
                    values[(field * MostRunLines) + line] = new(start + property.ValueStart, property.ValueEnd - property.ValueStart);
                }
            }
        }

        return lines.Length;
    }

    [MethodImpl(MethodImplOptions.AggressiveOptimization)]
    private static bool HasSameNames(ReadOnlySpan<byte> text, JsonProperties properties)
    {
        try
        {
            return properties.ReadIfSameNames(text);
        }
        catch (JsonException)
        {
            return false;
        }
    }

    /// <summary>Returns how many of the values are good.</summary>
    [MethodImpl(MethodImplOptions.AggressiveOptimization)]
    private int ParseColumn(int field, ReadOnlySpan<JsonValueBytes> values, JsonMembers members)
    {
        int done = 0;
        try
        {
            for (; (done += _columns[field].ReadPlain(values[done..], _rows + done, _isUsed[field])) < values.Length; done++)
            {
                Fill(field, values[done].Span, _rows + done, members);
            }
        }
        catch (Exception e) when (IsBadLine(e))
        {
            // The line is read again by itself, and fails in the same way.
        }

        return done;
    }
}
