using System.Globalization;
using System.Numerics;
using System.Text;

namespace DryadNet.Recording;

/// <summary>
/// Builds lines of JSON. Every program that runs a job writes a log, and loading System.Text.Json would cost a short one more than
/// all the rest of recording. A null name is that of an array's element, and a null value is left out.
/// </summary>
internal sealed class JsonLines
{
    public const int MostTextChars = 128 << 10;

    private readonly StringBuilder _text = new();

    public int Length => _text.Length;

    public JsonLines Open(string? name, char bracket)
    {
        Name(name).Append(bracket);
        return this;
    }

    public JsonLines Close(char bracket)
    {
        _text.Append(bracket);
        return this;
    }

    public JsonLines Add(string? name, long value)
    {
        Name(name).Append(value.ToString(CultureInfo.InvariantCulture));
        return this;
    }

    public JsonLines Add(string name, double value)
    {
        Name(name).Append(value.ToString(CultureInfo.InvariantCulture));
        return this;
    }

    public JsonLines Add(string name, bool value)
    {
        Name(name).Append(value ? "true" : "false");
        return this;
    }

    public JsonLines Add(string name, TimeSpan value) => Add(name, value.ToString());

    public JsonLines Add(string name, IReadOnlyList<string> values)
    {
        Open(name, '[');
        for (int i = 0; i < values.Count; i++)
        {
            Add(null, values[i]);
        }

        return Close(']');
    }

    public JsonLines Add<T>(string name, T[] numbers)
        where T : IBinaryInteger<T>
    {
        Open(name, '[');
        foreach (T number in numbers)
        {
            Add(null, long.CreateChecked(number));
        }

        return Close(']');
    }

    public JsonLines Add(string? name, string? value, int mostChars = MostTextChars)
    {
        if (value is null)
        {
            return this;
        }

        Name(name).Append('"');
        int length = Math.Min(value.Length, mostChars),
            plain = 0;
        for (int i = 0; i < length; i++)
        {
            char c = value[i];
            if (c is < ' ' or '"' or '\\')
            {
                _text.Append(value, plain, i - plain).Append(Escape(c));
                plain = i + 1;
            }
        }

        _text.Append(value, plain, length - plain).Append(length < value.Length ? "… (the log keeps no more)\"" : "\"");
        return this;
    }

    /// <summary>A member whose name is the user's text.</summary>
    public void AddEntry(string name, long value) => Add(null, name)._text.Append(':').Append(value.ToString(CultureInfo.InvariantCulture));

    public void EndLine() => _text.Append('\n');

    /// <summary>Half a surrogate pair becomes the replacement character.</summary>
    public byte[] ToUtf8() => Encoding.UTF8.GetBytes(_text.ToString());

    private static string Escape(char c) =>
        c switch
        {
            '\n' => "\\n",
            '"' => "\\\"",
            '\\' => "\\\\",
            _ => "\\u" + ((int)c).ToString("x4", CultureInfo.InvariantCulture),
        };

    private StringBuilder Name(string? name)
    {
        if (_text.Length > 0 && _text[^1] is not ('{' or '[' or '\n'))
        {
            _text.Append(',');
        }

        return name is null ? _text : _text.Append('"').Append(name).Append("\":");
    }
}
