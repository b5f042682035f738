using System.Globalization;
using System.Text;

namespace DryadNet.Watching;

/// <summary>What an attempt printed: all of it, or its start and its end. Thread-safe.</summary>
internal sealed class PrintedText
{
    /// <summary>How much is kept of each end.</summary>
    public const int EndChars = 8 << 10;

    private readonly Lock _gate = new();
    private StringBuilder? _start;
    private char[]? _ring;
    private long _later;

    public void Add(ReadOnlySpan<char> text, bool endsLine)
    {
        lock (_gate)
        {
            Append(text);
            Append(endsLine ? "\n" : "");
        }
    }

    /// <summary>The text, or null if there was none.</summary>
    public string? Read()
    {
        lock (_gate)
        {
            if (_ring is null)
            {
                return _start is { Length: > 0 } ? _start.ToString() : null;
            }

            int next = (int)(_later % EndChars);
            return _later <= EndChars
                ? $"{_start}{_ring.AsSpan(0, (int)_later)}"
                : string.Create(
                    CultureInfo.InvariantCulture,
                    $"{_start}\n[{_later - EndChars:N0} characters left out]\n{_ring.AsSpan(next)}{_ring.AsSpan(0, next)}"
                );
        }
    }

    private void Append(ReadOnlySpan<char> text)
    {
        _start ??= new StringBuilder();
        int fitting = Math.Min(text.Length, EndChars - _start.Length);
        _start.Append(text[..fitting]);
        for (text = text[fitting..]; !text.IsEmpty; text = text[fitting..])
        {
            int next = (int)(_later % EndChars);
            fitting = Math.Min(text.Length, EndChars - next);
            text[..fitting].CopyTo((_ring ??= new char[EndChars]).AsSpan(next));
            _later += fitting;
        }
    }
}
