using System.Text;

namespace DryadNet.Planner.CSharp;

/// <summary>Collects lines of C# and indents them.</summary>
internal sealed class CodeWriter
{
    private const int IndentWidth = 4;
    private readonly StringBuilder _text = new();
    private int _depth;

    public bool IsEmpty => _text.Length == 0;

    /// <summary>Writes a line. A text of several lines is indented as a whole.</summary>
    public void Line(string text = "")
    {
        foreach (Range range in text.AsSpan().Split('\n'))
        {
            ReadOnlySpan<char> line = text.AsSpan(range);
            _text.Append(' ', line.IsEmpty ? 0 : _depth * IndentWidth).Append(line).Append('\n');
        }
    }

    /// <summary>Writes all that another writer has collected.</summary>
    public void Lines(CodeWriter other)
    {
        if (!other.IsEmpty)
        {
            Line(other._text.ToString(0, other._text.Length - 1));
        }
    }

    /// <summary>Writes the header, if there is one, and an opening brace. Disposing the result closes it.</summary>
    public IDisposable Block(string header)
    {
        if (header.Length > 0)
        {
            Line(header);
        }

        Line("{");
        _depth++;
        return new OpenBlock(this);
    }

    public override string ToString() => _text.ToString();

    private sealed class OpenBlock(CodeWriter writer) : IDisposable
    {
        public void Dispose()
        {
            writer._depth--;
            writer.Line("}");
        }
    }
}
