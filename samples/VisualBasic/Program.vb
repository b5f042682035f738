' Adds up sales by city. The input is a CSV file with the columns City and Amount.
Imports System.IO
Imports DryadNet

Friend Module Program
    Private ReadOnly Cities As String() = {"Lagos", "Lima", "Oslo", "Osaka"}

    Public Function Main(args As String()) As Integer
        If args.Length > 1 Then
            Console.Error.WriteLine("usage: VisualBasic [CSV]")
            Return 2
        End If

        Try
            Using context = DryadContext.Create()
                Return Report(If(args.Length = 1, context.ReadCsv(Of Sale)(args(0)), MadeUp(context)))
            End Using
        Catch failure As Exception When TypeOf failure Is DryadException OrElse TypeOf failure Is IOException OrElse TypeOf failure Is ArgumentException
            Console.Error.WriteLine(failure.Message)
            Return 1
        End Try
    End Function

    Private Function MadeUp(context As DryadContext) As IQueryable(Of Sale)
        Return From n In context.Range(0, 100_000)
               Select New Sale With {.City = Cities(CInt(n Mod 7 Mod 4)), .Amount = (n Mod 1000) / 4D}
    End Function

    Private Function Report(sales As IQueryable(Of Sale)) As Integer
        Dim totals = (From sale In sales
                      Group By sale.City Into Count = LongCount(), Total = Sum(sale.Amount)
                      Order By Total Descending, City).ToList()

        For Each row In totals
            Console.WriteLine($"{row.City,-16} {row.Count,10:N0} {row.Total,16:N2}")
        Next

        Dim valid = totals.Sum(Function(row) row.Total) = Aggregate sale In sales Into Sum(sale.Amount)
        Console.WriteLine(If(valid, "Valid: the cities add up to all sales", "INVALID: the cities do not add up"))
        Return If(valid, 0, 1)
    End Function
End Module

Friend NotInheritable Class Sale
    Public Property City As String
    Public Property Amount As Decimal
End Class
