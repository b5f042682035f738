namespace DryadNet.Storage.Parquet;

/// <summary>Parquet's physical types, with the format's numbers.</summary>
internal enum StoredType
{
    Boolean,
    Int32,
    Int64,
    Int96,
    Float,
    Double,
    ByteArray,
    FixedLenByteArray,
}

/// <summary>Parquet's logical types, with the numbers of the format's union. Any other number is a type that this reader does not know.</summary>
internal enum Annotation
{
    None = 0,
    String = 1,
    Map = 2,
    List = 3,
    Enum = 4,
    Decimal = 5,
    Date = 6,
    Time = 7,
    Timestamp = 8,
    Interval = 9,
    Int = 10,
    Null = 11,
    Json = 12,
    Bson = 13,
    Uuid = 14,
    Float16 = 15,
}

internal enum TimeResolution
{
    Seconds,
    Millis,
    Micros,
    Nanos,
}

/// <summary>The physical and the logical type of a column. The older "converted type" is given as the logical type that it stands for.</summary>
internal sealed record ColumnType
{
    public StoredType Stored { get; set; }

    /// <summary>The bytes in each value of a fixed-length byte array.</summary>
    public int Length { get; set; }

    public Annotation Annotation { get; set; }

    public int Precision { get; set; }

    public int Scale { get; set; }

    public TimeResolution Unit { get; set; }

    public bool IsUtc { get; set; }

    /// <summary>The bits of an annotated integer.</summary>
    public int Bits { get; set; }

    public bool IsUnsigned { get; set; }

    /// <summary>Whether it holds bytes that compare, in statistics, as UTF-8 text does.</summary>
    public bool SortsAsText =>
        Stored == StoredType.ByteArray && Annotation is Annotation.None or Annotation.String or Annotation.Enum or Annotation.Json;

    /// <summary>Whether it compares as a signed number, which is the only order that the first writers got right.</summary>
    public bool SortsAsSigned =>
        Stored is StoredType.Boolean or StoredType.Int32 or StoredType.Int64 or StoredType.Float or StoredType.Double
        && !IsUnsigned
        && Enum.IsDefined(Annotation);

    public override string ToString() =>
        Annotation == Annotation.None || !Enum.IsDefined(Annotation) ? $"{Stored}" : $"{Stored} as {Annotation}";
}
