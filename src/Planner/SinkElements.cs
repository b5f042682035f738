using DryadNet.Storage;
using DryadNet.Storage.Mapping;

namespace DryadNet.Planner;

/// <summary>Chooses what an output is given for each row, so that no object or string is made only to be taken apart again.</summary>
internal static class SinkElements
{
    public static Expression Of(Expression shape, Type element, DataSink sink)
    {
        if (sink.AcceptsText && TextOf(shape) is { } text)
        {
            return text;
        }

        if (shape.Type == element && Shapes.Parts(shape) is not null && sink.SeparateMembers() is { } members)
        {
            Expression[] values = [.. members.Select(member => Shapes.Read(shape, member.Info!)).OfType<Expression>()];
            if (values.Length == members.Length)
            {
                return MemberValues.New([.. values.Select(value => TextOf(value) ?? Shapes.Construct(value))]);
            }
        }

        return Shapes.Construct(shape).As(element);
    }

    private static Expression? TextOf(Expression value) =>
        TextIntrinsics.IsDecode(value, out Expression? text) && !TextIntrinsics.IsSlice(value) ? text : null;
}
