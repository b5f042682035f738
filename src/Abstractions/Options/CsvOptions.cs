using System.Globalization;
using System.Text;

namespace DryadNet;

/// <summary>
/// How CSV is read and written. Columns match members by their letters and digits, ignoring case ("Body Mass (g)" fills BodyMassG),
/// or by [Column("name")]; so do Parquet's and SQL's. Without a header they match by position. T may also be string[].
/// </summary>
public sealed record CsvOptions
{
    /// <summary>Whether a line of column names comes before the rows. Default: true.</summary>
    public bool HasHeader { get; init; } = true;

    /// <summary>
    /// An ASCII character. Default: for reading, the one of , ; tab | under which the header fits T; for writing, a comma.
    /// </summary>
    public char? Separator { get; init; }

    /// <summary>Lines above the header. Default: up to the first line that fits T.</summary>
    public int? SkipLines { get; init; }

    /// <summary>
    /// How numbers and dates are spelled. Decimal commas, currency symbols and dates such as 03/04/2025 need it.
    /// </summary>
    public CultureInfo Culture
    {
        get => ChosenCulture ?? CultureInfo.InvariantCulture;
        init => ChosenCulture = value;
    }

    /// <summary>The encoding of files without a byte order mark, and of files written. Default: UTF-8.</summary>
    public Encoding? Encoding { get; init; }

    /// <summary>
    /// Unquoted texts that mean null for a nullable member. Unless it is set, only the empty cell is null for a string?, so that NA stays
    /// Namibia. A plain string keeps them all.
    /// </summary>
    public IReadOnlyList<string> NullValues
    {
        get => ChosenNullValues ?? DefaultNullValues;
        init => ChosenNullValues = value ?? throw new ArgumentNullException(nameof(value));
    }

    /// <summary>
    /// Whether a backslash escapes a quote or a backslash inside a quoted cell, as Spark and MySQL write. Default: quotes are doubled.
    /// </summary>
    public bool BackslashEscapes { get; init; }

    /// <summary>
    /// Skips rows that do not parse, and counts them in <see cref="JobStatus.RowsSkipped"/>. A file with no good row still fails the job.
    /// </summary>
    public bool SkipBadRows { get; init; }

    /// <summary>Writes a byte order mark, and keeps text that starts like a formula from being run as one.</summary>
    public bool ForSpreadsheet { get; init; }

    internal CultureInfo? ChosenCulture { get; private init; }

    internal IReadOnlyList<string>? ChosenNullValues { get; private init; }

    private static IReadOnlyList<string> DefaultNullValues { get; } =
        Array.AsReadOnly(["", "NA", "N/A", "n/a", "#N/A", "NULL", "Null", "null", "\\N"]);
}
