using DryadNet.Recording;

namespace DryadNet.Monitoring;

/// <summary>A rectangle of the plan's drawing: a stage, or the gap through which an edge crosses a column.</summary>
internal sealed class PlanBox(RecordedStage? stage, double width, double height)
{
    public RecordedStage? Stage => stage;

    public double Width => width;

    public double Height => height;

    public double X { get; set; }

    public double Y { get; set; }

    public double Middle => Y + (height / 2);

    /// <summary>The boxes in the column before from which an edge comes.</summary>
    public List<PlanBox> Before { get; } = [];
}

/// <summary>Places stages in columns from left to right, each just before its first consumer, so that no edge crosses a stage.</summary>
internal sealed class PlanLayout
{
    private const double ColumnGap = 36;
    private const double RowGap = 14;

    public PlanLayout(List<RecordedStage> stages, Func<RecordedStage, (double Width, double Height)> measure)
    {
        // Counted from the right. A stage with no edge at all, such as the cleanup, goes last.
        Dictionary<RecordedStage, int> depths = stages.ToDictionary(stage => stage, _ => 0);
        foreach (RecordedStage stage in Enumerable.Reverse(stages))
        {
            Array.ForEach(stage.Producers, producer => depths[producer] = Math.Max(depths[producer], depths[stage] + 1));
        }

        List<PlanBox>[] columns = [.. Enumerable.Range(0, depths.Values.DefaultIfEmpty().Max() + 1).Select(_ => new List<PlanBox>())];
        Dictionary<(RecordedStage From, int Depth), PlanBox> boxes = [];
        foreach (RecordedStage stage in stages)
        {
            (double width, double height) = measure(stage);
            Add(stage, depths[stage], new PlanBox(stage, width, height))
                .Before.AddRange(stage.Producers.Select(producer => Reach(producer, depths[stage] + 1)));
        }

        Height = columns.Max(HeightOf);
        foreach (List<PlanBox> column in Enumerable.Reverse(columns))
        {
            double y = (Height - HeightOf(column)) / 2;
            foreach (PlanBox box in column.OrderBy(box => box.Before.Select(before => before.Middle).DefaultIfEmpty(Height).Average()))
            {
                (box.X, box.Y) = (Width, y);
                y += box.Height + RowGap;
                Boxes.Add(box);
            }

            Width += column.Select(box => box.Width).DefaultIfEmpty().Max() + ColumnGap;
        }

        Width -= ColumnGap;

        PlanBox Add(RecordedStage from, int depth, PlanBox box)
        {
            columns[depth].Add(boxes[(from, depth)] = box);
            return box;
        }

        // The box in this column that carries the stage's output.
        PlanBox Reach(RecordedStage from, int depth)
        {
            for (int next = depths[from] - 1; next >= depth; next--)
            {
                if (!boxes.ContainsKey((from, next)))
                {
                    Add(from, next, new PlanBox(null, 0, 0)).Before.Add(boxes[(from, next + 1)]);
                }
            }

            return boxes[(from, depth)];
        }
    }

    public List<PlanBox> Boxes { get; } = [];

    public double Width { get; }

    public double Height { get; }

    /// <summary>An SVG path. It runs straight to the gap between the columns, and bends only there.</summary>
    public static Html Edge(PlanBox from, PlanBox to)
    {
        double bend = to.X - (ColumnGap / 2),
            end = to.Stage is null ? to.X : to.X - 6;
        return $"M{from.X + from.Width} {from.Middle}H{to.X - ColumnGap}C{bend} {from.Middle} {bend - 4} {to.Middle} {end} {to.Middle}";
    }

    private static double HeightOf(List<PlanBox> column) => Math.Max(column.Sum(box => box.Height + RowGap) - RowGap, 0);
}
