// Passes documents through the generated Java models: "Model JSON" in, JSON out, one a line.

import java.util.Scanner;
import rednines.ApiClient;

public class Echo {
  public static void main(String[] args) throws Exception {
    var mapper = new ApiClient().getObjectMapper();
    for (var input = new Scanner(System.in); input.hasNext(); ) {
      var model = Class.forName("rednines.model." + input.next());
      System.out.println(mapper.writeValueAsString(mapper.readValue(input.nextLine(), model)));
    }
  }
}
