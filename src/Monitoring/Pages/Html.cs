using System.Globalization;
using System.Net;
using System.Runtime.CompilerServices;
using System.Text;

namespace DryadNet.Monitoring;

/// <summary>
/// Markup, made from an interpolated string. What is written out in the string is markup, and a string in a hole is escaped, so text
/// from a job cannot become markup unless somebody passes it to <see cref="AppendLiteral"/>.
/// </summary>
[InterpolatedStringHandler]
internal sealed class Html(int literalLength, int formattedCount)
{
    private readonly StringBuilder _text = new(literalLength + (8 * formattedCount));

    /// <summary>Gives an interpolated string this type where the compiler would make a string of it.</summary>
    public static Html Of(Html html) => html;

    public static Html? If(bool condition, Html html) => condition ? html : null;

    public void AppendLiteral(string markup) => _text.Append(markup);

    public void AppendFormatted(string? text) => _text.Append(WebUtility.HtmlEncode(text));

    public void AppendFormatted(long number) => _text.Append(CultureInfo.InvariantCulture, $"{number}");

    public void AppendFormatted(double number) => _text.Append(CultureInfo.InvariantCulture, $"{number:0.###}");

    public void AppendFormatted(Html? html) => _text.Append(html?._text);

    public void AppendFormatted(IEnumerable<Html?> parts)
    {
        foreach (Html? part in parts)
        {
            AppendFormatted(part);
        }
    }

    public override string ToString() => _text.ToString();
}
